"""The flags that commands share. Those of the library's options derive from their declarations."""

import json
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, get_origin

import click

from bayeswood.api.figures import FORMATS, Drawn, check_format
from bayeswood.api.model import Model
from bayeswood.api.reports import REPORT_FILE
from bayeswood.base.display import Shown, as_text, printable
from bayeswood.base.files import FileKind
from bayeswood.base.messages import counted, note
from bayeswood.base.options import Option, declared
from bayeswood.cli.outputs import Output
from bayeswood.cli.settings import with_settings
from bayeswood.methods import COMPARED, DEFAULT
from bayeswood.report import LANGUAGES

Command = TypeVar("Command", bound=Callable[..., Any])

_ONE_OF = {"tiers": "tier"}  # each use of the flag gives one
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
    kind: FileKind | Callable[[Mapping[str, Any]], FileKind],
    help: str = "Write here instead of to standard output.",
    metavar: str = "FILE",
    **more: Any,
) -> Callable[[Command], Command]:
    """`--output`. Any other option that names something to write also has the type `Output`."""
    return click.option("--output", "-o", type=Output(kind), metavar=metavar, help=help, **more)


def report_flags(command: Command) -> Command:
    """`--report` and `--lang`, which the command receives as `report` and `lang`."""
    report = click.option(
        "--report",
        type=Output(REPORT_FILE),
        metavar="OUT.html",
        is_eager=True,
        help="Also write a report, as one HTML file.",
    )
    return report(lang(command))


def figure_flags(command: Command) -> Command:
    """`--figures` and `--figure-format`, for `save_figures`. Add `report_flags` or `lang` too."""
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
        raise click.UsageError("--figure-format goes with a folder of figures. Add --figures DIR.")
    check_format(kind or FORMATS[0])  # before the work, which may be long
    return kind or FORMATS[0]


def _language(context: click.Context, _: click.Parameter, lang: str | None) -> str:
    # The flags that write something in a language are eager, so that they are known by now.
    writers = [flag for flag in context.command.params if flag.is_eager and flag.metavar]
    if lang and not any(isinstance(context.params.get(f.name or ""), str) for f in writers):
        remedies = " or ".join(f"{flag.opts[0]} {flag.metavar}" for flag in writers)
        raise click.UsageError(f"--lang is the language of a report or figure. Add {remedies}.")
    return lang or LANGUAGES[0]


lang = click.option(
    "--lang",
    type=click.Choice(LANGUAGES, case_sensitive=False),
    callback=_language,
    help="Language of the report or figures.  [default: en]",
)


def save_figures(drawn: Drawn, figures: str | None, figure_format: str, lang: str) -> None:
    """Do what `figure_flags` ask for."""
    if figures is not None:
        paths = drawn.save_figures(figures, figure_format, lang=lang)
        note(f"Wrote {counted(len(paths), 'figure')} to {figures}.")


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
    print_result(model if as_json else as_text([*model._summary(), f"Saved to {path}."]), as_json)


def print_view(model: Model, view: Shown, as_json: bool) -> None:
    """Print a model or its scorecard. If that is too long to read, point to the card."""
    text = "" if as_json else str(view)
    print_result(view if as_json else text, as_json)
    if (n_lines := text.count("\n") + 1) > _LONG_PRINT and model.method != "card":
        note(f"That was {n_lines:,} lines. For a model on one page, fit with --method card.")


def print_result(result: Any, as_json: bool) -> None:
    """Print a result, or its `to_dict()` as JSON."""
    if as_json:
        plain = result if isinstance(result, dict | list) else result.to_dict()
        result = json.dumps(plain, indent=2, ensure_ascii=False, allow_nan=False)
    click.echo(printable(str(result)))
