"""The flags that commands share. Those of the library's options derive from their declarations."""

import json
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, get_origin

import click

from bayeswood.api.figures import FORMATS, Drawn, check_format
from bayeswood.api.models.fit import fitted_of
from bayeswood.api.models.model import Model
from bayeswood.api.reports import report_kind
from bayeswood.base.files import FileKind
from bayeswood.base.language import SPOKEN, Language
from bayeswood.base.messages import note
from bayeswood.base.options import Option, as_flag, declared
from bayeswood.base.phrases import Message, counted
from bayeswood.cli.language import UsageError
from bayeswood.cli.outputs import Output
from bayeswood.cli.settings import with_settings
from bayeswood.documents.blocks import Block, Document
from bayeswood.documents.shown import Shown, document_of
from bayeswood.documents.text import as_text, printable
from bayeswood.methods import COMPARED, DEFAULT
from bayeswood.report.model.document import model_summary

Command = TypeVar("Command", bound=Callable[..., Any])

_ONE_OF = {
    "tiers": "tier",
    "risk-thresholds": "risk-threshold",
    "score-columns": "score-column",
}  # each use of the flag gives one
_SHELL = Language(word_remedy=as_flag)
_LONG_PRINT = 100  # lines

target = click.option("--target", "-t", required=True, metavar="COLUMN", help="Column to predict.")
method = click.option(
    "--method", "-m", default=DEFAULT, show_default=True, help="See `bayeswood methods`."
)
methods = click.option(
    "--method",
    "-m",
    "methods",
    multiple=True,
    default=COMPARED,
    show_default=True,
    help="A method to compare. May be repeated.",
)
settings = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="NAME=VALUE",
    help="An option of the method, such as bins=5. May be repeated.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
strict = click.option("--strict", is_flag=True, help="Refuse a level that training never saw.")


def output(
    kind: FileKind | Callable[[Mapping[str, Any]], FileKind | None],
    help: str = "Write here instead of to standard output.",
    metavar: str = "FILE",
    **more: Any,
) -> Callable[[Command], Command]:
    """`--output`. Any other option that names something to write also has the type `Output`."""
    return click.option("--output", "-o", type=Output(kind), metavar=metavar, help=help, **more)


def report_flag(command: Command) -> Command:
    """`--report`."""
    report = click.option(
        "--report",
        type=Output(lambda given: report_kind(given["report"])),
        metavar="OUT.html",
        help="Also write a report, as one .html or .docx file.",
    )
    return report(command)


def figure_flags(command: Command) -> Command:
    """`--figures` and `--figure-format`, for `save_figures`."""
    figures = click.option(
        "--figures",
        type=Output(None),
        metavar="DIR",
        is_eager=True,
        help="Also write every figure into this folder.",
    )
    figure_format = click.option(
        "--figure-format",
        type=click.Choice(FORMATS, case_sensitive=False),
        callback=_figure_format,
        help="Format of those figures.  [default: svg]",
    )
    return figures(figure_format(command))


def _figure_format(context: click.Context, _: click.Parameter, kind: str | None) -> str:
    if kind is not None and not isinstance(context.params.get("figures"), str):
        raise UsageError(
            Message("--figure-format goes with a folder of figures. Add --figures DIR.")
        )
    check_format(kind or FORMATS[0])  # before the work, which may be long
    return kind or FORMATS[0]


def save_figures(drawn: Drawn, figures: str | None, figure_format: str) -> None:
    """Do what `figure_flags` ask for."""
    if figures is not None:
        paths = drawn.save_figures(figures, figure_format, lang=SPOKEN.get().code)
        note(
            "Wrote {figure} to {figures}.",
            figure=counted(len(paths), "figure", "figures"),
            figures=figures,
        )


def flags_for(*classes: type, but: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """A flag for each option of the classes. Pass what the command receives through `given`."""

    def decorate(command: Command) -> Command:
        for option in reversed([o for each in classes for o in declared(each).values()]):
            command = command if option.name in but else _flag(option)(command)
        return command

    return decorate


def _flag(option: Option) -> Callable[[Command], Command]:
    flag = option.name.replace("_", "-")
    if option.type in (bool, bool | None):
        return click.option(f"--{flag}/--no-{flag}", default=None, help=option.help)
    repeats = get_origin(option.type) is tuple
    default = "" if option.default in (None, ()) else f"  [default: {option.default}]"
    text = option.help + (" May be repeated." if repeats else default)
    spellings = [f"--{each}" for each in (_ONE_OF.get(flag), flag) if each]
    return click.option(*spellings, option.name, multiple=repeats, metavar="VALUE", help=text)


def given(flags: dict[str, Any], settings: tuple[str, ...] = ()) -> dict[str, Any]:
    """The library's keywords for the flags that were used and for each `--set NAME=VALUE`."""
    used = {name: value for name, value in flags.items() if value not in (None, ())}
    return with_settings(used, settings)


def save_model(model: Model, path: str, as_json: bool) -> None:
    """Save a model, and say what it is."""
    model.save(path)
    blocks: list[Block] = [model_summary(fitted_of(model)), Message("Saved to {path}.", path=path)]
    print_result(model if as_json else Document(blocks), as_json)


def print_view(model: Model, view: Shown, as_json: bool) -> None:
    """Print a model or its scorecard. If that is too long to read, point to the card."""
    text = "" if as_json else as_text(document_of(view), SPOKEN.get())
    print_result(view if as_json else text, as_json)
    if (n_lines := text.count("\n") + 1) > _LONG_PRINT and model.method != "card":
        note(
            "That was {n_lines:,} lines. For a model on one page, fit with --method card.",
            n_lines=n_lines,
        )


def print_result(result: Any, as_json: bool) -> None:
    """Print a result, a document or a text; or, as JSON, a result's `to_dict()` or plain data."""
    if as_json:
        plain = result if isinstance(result, dict | list) else result.to_dict()
        text = json.dumps(_for_shell(plain), indent=2, ensure_ascii=False, allow_nan=False)
    elif isinstance(result, str):
        text = SPOKEN.get().text(result)
    else:
        text = as_text(
            result if isinstance(result, Document) else document_of(result), SPOKEN.get()
        )
    click.echo(printable(text))


def _for_shell(plain: Any) -> Any:
    """JSON is for programs, so it stays English. Its remedies are flags."""
    if isinstance(plain, dict):
        return {key: _for_shell(value) for key, value in plain.items()}
    if isinstance(plain, list | tuple):
        return list(map(_for_shell, plain))
    return _SHELL.text(plain) if isinstance(plain, str) else plain
