"""`study`: several tables, methods and settings."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any, Unpack

from bayeswood.api.figures import Drawn
from bayeswood.api.keywords import StudyKeywords
from bayeswood.api.results.evaluation import Comparison, learners_of
from bayeswood.api.results.experiment import Entries, Experiment, entries_of
from bayeswood.api.tables import Tabled
from bayeswood.base.files import is_url
from bayeswood.base.language import Language
from bayeswood.base.messages import BayeswoodError, listening, note, unknown, warn
from bayeswood.base.options import declared, to_text
from bayeswood.base.phrases import Message, Remedy, counted, joined, listed, sentences
from bayeswood.base.work import Advance, Cancelled, progress, using_threads
from bayeswood.documents.blocks import Document
from bayeswood.evaluation.cross_validation import fit_folds
from bayeswood.evaluation.study import Contender, StudyResults
from bayeswood.methods import COMPARED, learner_of
from bayeswood.report import Drawings
from bayeswood.schema.roles import Roles

MOST_CONTENDERS = 200
# Those whose values are columns. A mapping for `missing` has another meaning.
COLUMN_ROLES = (*(name for name in declared(Roles) if name != "missing"), "group")


class Study(Drawn, Tabled, StudyResults[Comparison]):
    """The comparison of the methods on each table, by the table's name. Print it to read it.

    `labels` names each method with its varied settings, such as `nb binning=mdl`, and `metric` is
    what they are judged by. A table on which nothing ran is only in `cells`.
    """

    def _document(self) -> Document:
        from bayeswood.report.study.document import study_document

        return study_document(self)

    def _drawings(self, language: Language) -> Drawings:
        from bayeswood.report.study.figures import study_drawings

        return study_drawings(self, language)


def study(
    data: Any,
    target: str | Sequence[str] | Mapping[str, str],
    methods: Sequence[str] | Entries = COMPARED,
    *,
    vary: Mapping[str, Sequence[Any]] | None = None,
    against: str | None = None,
    **options: Unpack[StudyKeywords],
) -> Study:
    """Compare methods and settings on several tables. All that run on a table share its folds.

    `data` is a list of tables, or `{name: table}`. `target` is one column for all, a list with one
    for each, or `{name: column}`. `vary` is `{option: values}`: each method that has the option is
    run with each value. `against` is the method, or the label, that the others are tested against;
    by default the first method. The other options are those of `compare`, but for `test`.
    A role, such as `id`, `ignore`, `weight` or `group`, may be `{name: its value for that table}`.

    What fails on one table is a warning, and the rest goes on.
    """
    tables = named_tables(data)
    targets = _targets(target, tables)
    contenders, entries = _contenders(entries_of(methods), vary or {}, options)
    rivals = _rivals(contenders, against)
    if options.pop("test", None) is not None:
        raise BayeswoodError("A study holds out rows of each table. For a test table, use compare.")
    experiments = {
        name: Experiment(entries, None, None, own)
        for name, own in _options_by_table(options, tables).items()
    }
    comparisons, errors = {}, {}
    with (
        using_threads(next(iter(experiments.values())).job.run.threads),
        progress(Message("Studying"), len(tables)) as advance,
    ):
        for number, (name, table) in enumerate(tables.items(), 1):
            note("Table {number} of {n}: {name}.", number=number, n=len(tables), name=name)
            with _told_as(name):
                found, errors[name] = _on_table(experiments[name], table, targets[name], advance)
            if found is not None:
                comparisons[name] = found
    if not comparisons:
        name, failed = next(iter(errors.items()))
        raise BayeswoodError(
            "Nothing could be run. On {name}: {failed}",
            name=name,
            failed=next(iter(failed.values())),
        )
    return Study(comparisons, errors, contenders, rivals)


def _on_table(
    experiment: Experiment, table: Any, target: str, advance: Advance
) -> tuple[Comparison | None, dict[str, str]]:
    """The comparison of what ran, and the errors of what did not. It is one unit of progress."""
    try:
        runs, plan = experiment.on(table, target)
    except Cancelled:
        raise
    except Exception as error:  # whatever it was, hours of other results may be at stake
        advance(1)
        return None, dict.fromkeys(experiment.methods, _told(Message("Left out."), error))
    failures: dict[str, Exception] = {}
    for label, run in runs.items():
        try:
            run.sample_size()
        except BayeswoodError as error:
            failures[label] = error
    step = 1 / len(runs) / plan.n_folds
    fits = fit_folds(learners_of(runs), plan, lambda n_fits: advance(n_fits * step), failures)
    errors = {
        k: _told(Message("{label} failed.", label=k), failures[k]) for k in runs if k in failures
    }
    return experiment.compared(runs, fits, plan) if fits else None, errors


def _told(heading: str, error: Exception) -> str:
    text = error.message if isinstance(error, BayeswoodError) else repr(error)
    warn(sentences(heading, text))
    return text


@contextmanager
def _told_as(name: str) -> Iterator[None]:
    """Put a table's name before the block's warnings and notes, and give each of them once."""
    told: dict[tuple[str, str], None] = {}
    with listening(lambda kind, message: told.setdefault((kind, message))):
        yield
    for kind, message in told:
        (warn if kind == "Warning" else note)(joined([name, ": ", message]))


def named_tables(data: Any) -> dict[str, Any]:
    """A file is named without its folder and ending, unless it takes those to tell it apart."""
    if not isinstance(data, Mapping):
        is_several = isinstance(data, list | tuple) and not any(isinstance(d, dict) for d in data)
        tables = list(data) if is_several else [data]
        choices = [_names(table, number) for number, table in enumerate(tables, 1)]
        names = [
            next((n for k, n in enumerate(own) if sum(c[k] == n for c in choices) == 1), "")
            for own in choices
        ]
        if "" in names:
            raise BayeswoodError(
                "{choices} is given twice. Give it once.", choices=choices[names.index("")][-1]
            )
        data = dict(zip(names, tables, strict=True))
    if not data:
        raise BayeswoodError("A study needs at least one table.")
    return {str(name): table for name, table in data.items()}


def _names(table: Any, number: int) -> list[str]:
    if not isinstance(table, str | os.PathLike) or is_url(table):
        return [f"table {number}"] * 3
    path = Path(table)
    return [Path(path.name.removesuffix(".gz")).stem or path.name, path.name, str(path)]


def _by_table(values: Mapping[Any, Any], tables: Mapping[str, Any]) -> dict[str, Any]:
    """A table is known by its name or by its path."""
    by_path = {str(t): name for name, t in tables.items() if isinstance(t, str | os.PathLike)}
    given = {by_path.get(str(key), str(key)): value for key, value in values.items()}
    for name in given.keys() - tables.keys():
        raise unknown(Message("table"), name, tables)
    return given


def _options_by_table(
    options: Mapping[str, Any], tables: Mapping[str, Any]
) -> dict[str, dict[str, Any]]:
    own = {
        role: _by_table(value, tables)
        for role, value in options.items()
        if role in COLUMN_ROLES and isinstance(value, Mapping)
    }
    common = {name: value for name, value in options.items() if name not in own}
    return {
        name: common | {role: values[name] for role, values in own.items() if name in values}
        for name in tables
    }


def _targets(target: Any, tables: Mapping[str, Any]) -> dict[str, str]:
    if isinstance(target, Mapping):
        given = _by_table(target, tables)
        if lacking := [name for name in tables if name not in given]:
            raise BayeswoodError(
                "No target is given for {lacking}. Add one for each.", lacking=listed(lacking)
            )
        return given
    columns = list(target) if isinstance(target, list | tuple) else [target]
    if len(columns) not in (1, len(tables)) or not all(isinstance(c, str) for c in columns):
        raise BayeswoodError(
            "{targets} for {tables}: name one column for all, or one for each in their order.",
            targets=counted(len(columns), "target", "targets"),
            tables=counted(len(tables), "table", "tables"),
        )
    return dict(zip(tables, columns * (len(tables) // len(columns)), strict=True))


def _contenders(
    entries: Entries, vary: Any, options: Mapping[str, Any]
) -> tuple[dict[str, Contender], Entries]:
    """Each method with each choice of the varied options that it has."""
    if not isinstance(vary, Mapping):
        raise BayeswoodError("vary must be {option: values}, such as {'bins': [5, 10]}.")
    offered = {
        label: declared(learner_of(method).options) for label, (method, _) in entries.items()
    }
    values = {name: _values(name, each) for name, each in vary.items()}
    for name in values:
        if not any(name in own for own in offered.values()):
            known = sorted({each for own in offered.values() for each in own})
            raise unknown(Message("option of these methods, to vary,"), name, known)
        if name in options or any(name in own for _, own in entries.values()):
            raise BayeswoodError(
                "{name} is both set and varied. Leave out one of the two.", name=name
            )
    grids = {k: {n: each for n, each in values.items() if n in own} for k, own in offered.items()}
    size = sum(math.prod(map(len, grid.values())) for grid in grids.values())
    if size > MOST_CONTENDERS:
        raise BayeswoodError(
            "These methods and settings make {size:,} runs on each table, and the limit is "
            "{most}. Vary fewer of them.",
            size=size,
            most=MOST_CONTENDERS,
        )
    contenders, runs = {}, {}
    for name, (method, own) in entries.items():
        for choice in product(*grids[name].values()):
            settings = dict(zip(grids[name], choice, strict=True))
            label = " ".join([str(name), *(f"{k}={to_text(v)}" for k, v in settings.items())])
            contenders[label], runs[label] = (
                Contender(str(name), settings),
                (method, {**own, **settings}),
            )
    return contenders, runs


def _values(name: str, given: Any) -> list[Any]:
    given = given.tolist() if hasattr(given, "tolist") else given
    if not isinstance(given, list | tuple | range) or not given:
        raise BayeswoodError(
            "Give the values of {name} as a list, as in {vary}.",
            name=name,
            vary=Remedy("vary", {"bins": [5, 10]}),
        )
    return list(given[: MOST_CONTENDERS + 1])


def _rivals(contenders: Mapping[str, Contender], against: str | None) -> dict[str, str]:
    """The label that each is tested against: the method's own with the same settings, if it can."""
    methods = list(dict.fromkeys(each.method for each in contenders.values()))
    against = methods[0] if against is None else against
    bases = [k for k, each in contenders.items() if against in (k, each.method)]
    if not bases:
        raise unknown(Message("studied method"), against, [*methods, *contenders])
    if len(methods) == 1:  # then it is the settings that are compared
        bases = bases[:1]
    return {
        label: next((k for k in bases if contenders[k].agrees(each.settings)), bases[0])
        for label, each in contenders.items()
        if label not in bases
    }
