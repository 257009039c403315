"""A learner's view of a dataset: totals over all its rows, and a sample, which may be them all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
import pyarrow as pa

from bayeswood.base.arrays import Floats, Indices, Mask
from bayeswood.base.messages import BayeswoodError, note, quiet, unknown, warn
from bayeswood.base.options import Names
from bayeswood.base.phrases import Message, Remedy, counted, listed
from bayeswood.base.work import QUICK_CELLS, BatchOptions, parallel_map
from bayeswood.cells.id_hashes import id_hashes
from bayeswood.cells.values import MissingCodes
from bayeswood.datasets.dataset import SAMPLE_SHARE, Dataset, InMemory
from bayeswood.datasets.tick_boxes import tick_boxes
from bayeswood.datasets.weights import with_shares
from bayeswood.formats.reader import CELL_BYTES
from bayeswood.kernels.splitmix import fill_draws
from bayeswood.models.factors.lazy_rules import LazyRules
from bayeswood.models.factors.missing_parents import TooManyGaps
from bayeswood.models.predictor import Predictor
from bayeswood.models.saving.digest import Digest, digest_of, digested, kept, telling
from bayeswood.models.saving.profile import Profile, profile_of, profiled_rows, with_score
from bayeswood.schema.coder import weights_of
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.detection import (
    NO_ROWS,
    bare_column,
    declared_in,
    learnable_column,
    schema_of,
)
from bayeswood.schema.roles import Roles, roles_of
from bayeswood.schema.table import Table, stacked
from bayeswood.stats.counts import Counts, count, count_all

_TEXT_CELLS = 30  # a sentence, as a string and as the numbers of its words


class Addable(Protocol):
    def __add__(self, other: Any, /) -> Any: ...


A = TypeVar("A", bound=Addable)


def draws(seed: int, stream: int, keys: Indices) -> Floats:
    """A number from 0 up to 1 for each key, which depends on no other key."""
    found, start = np.empty(len(keys)), (2 * seed + stream) * 0xD1342543DE82EF95 % 2**64
    fill_draws(np.ascontiguousarray(keys, np.intp), start, found)
    return found


class Cases(NamedTuple):
    """Coded rows, and their `numbers` in the input. The rows of one group share one of `keys`.

    A row that is in no group has its number as its key; a group's key is negative. `marks` has
    the `id_hashes` of each column by which rows may be grouped.
    """

    table: Table
    numbers: Indices
    keys: Indices
    marks: tuple[Indices, ...] = ()

    def take(self, rows: Indices | Mask) -> "Cases":
        marks = tuple(each[rows] for each in self.marks)
        return Cases(self.table.take(rows), self.numbers[rows], self.keys[rows], marks)

    def under(self, schema: Schema) -> "Cases":
        return self._replace(table=self.table.under(schema))

    def weighing(self, weights: Floats) -> "Cases":
        """With other weights, and without the rows whose weight is 0."""
        cases = self._replace(table=Table(self.table.schema, self.table.arrays, weights))
        return cases if weights.all() else cases.take(weights > 0)


class _Selection(NamedTuple):
    """Makes a batch into the cases that have a class and some weight."""

    weight: Column | None
    marked: tuple[Column, ...]
    weigh: Callable[[Cases], Floats] | None = None
    mean_weight: float = 1.0
    keys_of: Callable[[Cases], Indices] | None = None
    class_units: Floats | None = None

    def __call__(self, rows: pa.Table, table: Table, start: int) -> Cases:
        numbers, weights = np.arange(start, start + len(table)), table.weights
        if self.weight is not None:
            weights = weights_of(rows, self.weight, start) / self.mean_weight
        if _n_unlabelled(table):
            weights = weights * (table.labels < table.schema.class_column.size)
        marks = tuple(marks_of(rows, column) for column in self.marked)
        cases = Cases(table, numbers, numbers, marks).weighing(weights)
        cases = cases if self.keys_of is None else cases._replace(keys=self.keys_of(cases))
        cases = cases if self.weigh is None else cases.weighing(self.weigh(cases))
        if self.class_units is None:
            return cases
        return cases.weighing(cases.table.weights / self.class_units[cases.table.labels])


class _Rest(NamedTuple):
    """The way to the rows that the sample lacks. They are selected under `schema`."""

    dataset: Dataset
    selection: _Selection
    class_weights: Floats
    class_rows: Indices
    schema: Schema


@dataclass(frozen=True, eq=False)
class Source:
    """Training rows under a schema with no cuts. Each has a class and a weight above zero.

    They are `n_rows` of the input's `n_input`. `declared` names the columns whose levels the user
    or the file declared, and `budget` is the memory that the job may take. `marked` names the
    columns of the cases' marks.
    """

    held: Cases
    n_rows: int
    n_input: int
    seed: int
    budget: int
    roles: Roles = Roles()
    declared: frozenset[str] = frozenset()
    mean_survey_weight: float | None = None
    marked: Names = ()
    _rest: _Rest | None = None
    _digest: Digest | None = None  # of every column, if the rows went in batches

    @classmethod
    def of(cls, table: Table, seed: int) -> "Source":
        """Rows that are already coded."""
        numbers = np.arange(len(table))
        return cls(
            Cases(table, numbers, numbers), len(table), len(table), seed, BatchOptions().budget
        )

    @property
    def schema(self) -> Schema:
        return self.held.table.schema

    @property
    def is_sampled(self) -> bool:
        """Whether `rows` gives only some of them."""
        return self._rest is not None

    def rows(self) -> Table:
        """All rows if they fit in memory; otherwise a seeded sample of the whole input."""
        return self.held.table

    def sample(self, size: int) -> Table:
        """About `size` rows, or all if they are no more. They are the same wherever rows live."""
        pick = partial(_drawn_below, self.seed, size / self.n_rows)
        found = pick(self.held)
        if self.is_sampled and len(found[0][0]) == len(self.rows()):  # more may lie outside
            return stacked(self.total_of_cases(pick)[0])
        return found[0][0]

    def profile(self, predictor: Predictor, like: Profile | None = None) -> Profile:
        """What a model keeps of these rows."""
        is_survey = self.roles.survey_weight is not None
        rows = self.sample(profiled_rows(len(self.schema.columns)))
        profile = profile_of(predictor.schema, rows, self.n_rows, is_survey, like)
        if isinstance(predictor, LazyRules):  # see `with_own_score`
            return profile
        try:
            probabilities, _ = predictor.scored(rows)
        except TooManyGaps:  # the model can still answer other rows
            return profile
        return with_score(profile, predictor.schema, probabilities, rows.weights, like)

    def digests(self, used: Schema) -> tuple[Digest, ...]:
        """What a model that has `used` these columns keeps, by which to know the table again."""
        names = telling(used, self.schema)
        if self._digest is None:
            return kept(digest_of(self.rows(), names, self.n_input), self.n_rows)
        sums = {name: self._digest.sums[name] for name in names}
        return kept(Digest(self.n_input, sums, self.schema.target), self.n_rows)

    def total(self, measure: Callable[[Table], list[A]], width: int = 1) -> list[A]:
        """What `measure` gives for every row: its results for the batches, added item by item.

        It must pickle, since it may be sent to where the rows are. It needs `width` numbers a row.
        """
        return self.total_of_cases(lambda cases: measure(cases.table), width)

    def total_of_cases(self, measure: Callable[[Cases], list[A]], width: int = 1) -> list[A]:
        """`total`, for a measure that asks which rows it has."""
        if self._rest is None:
            return measure(self.held)
        totals: list[A] = []

        def add(more: list[A]) -> None:
            totals[:] = [a + b for a, b in zip(totals, more, strict=False)] or totals or more

        work = partial(_measured, self._rest.selection, self.schema, measure)
        width += _TEXT_CELLS * len(self._rest.schema.texts)
        self._rest.dataset.each(Message("Counting"), self._rest.schema, work, add, width)
        return totals

    def counts(self, schema: Schema, scopes: Sequence[Names]) -> list[Counts]:
        """Every row, binned as `schema` says, counted over each scope."""
        return self.total(partial(count_all, schema, scopes))

    def class_weights(self) -> Floats:
        """The weight of each class, among all the rows."""
        return _class_weights(self.rows()) if self._rest is None else self._rest.class_weights

    def class_rows(self) -> Indices:
        """How many of all the rows each class has, whatever they weigh."""
        return _class_rows(self.rows()) if self._rest is None else self._rest.class_rows

    def under(self, schema: Schema) -> "Source":
        """The same rows, under a schema that pools some of their levels, or asks for words."""
        return replace(self, held=self.held.under(schema))

    def reweighted(self, weigh: Callable[[Cases], Floats]) -> "Source":
        """The source with the weights that `weigh` gives, such as 0 inside a fold."""
        if self._rest is None:
            return self._holding(self.held.weighing(weigh(self.held)))
        selection = self._rest.selection._replace(weigh=weigh, mean_weight=1.0)
        return _sampled(self, self._rest.dataset, selection)

    def in_units(self, rows: Table, units: Floats) -> "Source":
        """The source with each class's weights divided by its unit, as they are in these `rows`."""
        held = Source.of(rows, self.seed).held
        if (rest := self._rest) is None:
            return replace(self, held=held, n_rows=len(rows))
        selection = rest.selection._replace(class_units=units)
        rest = rest._replace(selection=selection, class_weights=rest.class_weights / units)
        return replace(self, held=held, _rest=rest)

    def keyed(self, keys_of: Callable[[Cases], Indices], reads_marks: bool) -> "Source":
        """The source with the groups that `keys_of` gives. Marks take time, so unread ones go."""
        held = self.held._replace(keys=keys_of(self.held), marks=())
        if (rest := self._rest) is not None:
            marked = rest.selection.marked if reads_marks else ()
            rest = rest._replace(selection=rest.selection._replace(keys_of=keys_of, marked=marked))
        return replace(self, held=held, _rest=rest)

    def allowance(self) -> str:
        """The option with which `rows` would give them all."""
        needed = CELL_BYTES * self.n_rows * _width(self.schema) / SAMPLE_SHARE
        needed = min(needed, (self._rest and self._rest.dataset.memory_needed) or needed)
        unit, name = (10**6, "MB") if needed < 10**9 else (10**9, "GB")
        return Remedy("memory", f"{needed // unit + 1:.0f}{name}")

    def warn_of_sample(self, learnt: str | None = None) -> None:
        """Say that what is `learnt` comes from a sample; by default, just cuts and structure."""
        sample = Message(
            "a random sample of {n:,} of the {total:,} rows", n=len(self.rows()), total=self.n_rows
        )
        what = Message("{learnt} is learnt from {sample}.", learnt=learnt, sample=sample)
        if learnt is None:
            what = Message(
                "Cuts and structure are learnt from {sample}; the tables count every row.",
                sample=sample,
            )
        warn(
            "{what} To use every row throughout, allow {allowance}.",
            what=what,
            allowance=self.allowance(),
        )

    def _holding(self, cases: Cases) -> "Source":
        mean = None
        if self.roles.survey_weight is not None:
            weights = cases.table.weights
            # Equal weights must become exactly 1, since the last bit can decide a tie.
            mean = float(np.clip(weights.mean(), weights.min(), weights.max()))
            cases = cases.weighing(weights / mean)
        return replace(
            self, held=cases, n_rows=len(cases.table), mean_survey_weight=mean, _rest=None
        )


def source_of(
    dataset: Dataset,
    schema: Schema,
    roles: Roles,
    seed: int,
    marked: Names = (),
    *,
    adds_to_counts: bool = False,
) -> Source:
    """The dataset's rows under `schema`, weighted as `roles` say."""
    if not dataset.n_rows:
        raise BayeswoodError(NO_ROWS)
    roles = with_shares(dataset, roles, adds_to_counts)
    synopsis, name = dataset.synopsis, roles.weight_column
    weight = None if name is None else learnable_column(synopsis, name, roles, None)
    marks = tuple(bare_column(synopsis, name, roles) for name in marked)
    empty = Source.of(Table(schema, dict.fromkeys(schema.names, np.empty(0)), np.empty(0)), seed)
    about = replace(
        empty,
        n_input=dataset.n_rows,
        budget=dataset.budget,
        roles=roles,
        declared=declared_in(synopsis),
        marked=marked,
    )
    return _sampled(about, dataset, _Selection(weight, marks))


def training_source(
    dataset: Dataset,
    target: str | None,
    seed: int,
    like: Schema | None = None,
    left_out: Names = (),
    group: str | None = None,
    marks_ids: bool = False,
) -> Source:
    """The source under the schema that the rows call for; with `like`, that one widened.

    The `group` is marked, and then the ids if it `marks_ids`.
    """
    if group not in (None, *(names := dataset.synopsis.column_names)):
        raise unknown(Message("column"), group, names)
    roles = roles_of(dataset.synopsis)
    more = (name for name in (*left_out, group) if name is not None and name not in roles.set_aside)
    roles = replace(roles, ignore=(*roles.ignore, *more))
    schema = schema_of(dataset.synopsis, roles, target, dataset.n_rows, like)
    ids = [name for name in roles.id if marks_ids and name in names]
    marked = tuple(ids if group is None else [group, *ids])
    source = source_of(dataset, schema, roles, seed, marked, adds_to_counts=like is not None)
    if like is None and (boxes := tick_boxes(dataset, source.rows(), source.is_sampled)):
        note(
            "Blanks are a level in {boxes}, as in any column of one value and blanks.",
            boxes=listed(boxes),
        )
        with quiet():  # it has all been said
            return source_of(dataset, schema.replacing(boxes), roles, seed, marked)
    return source


class _Drawn(NamedTuple):
    """A batch's candidates for the sample.

    If the sample may lack some rows, `totals` has the class weights, class rows and digest of all.
    """

    cases: Cases
    n_rows: int
    n_unlabelled: int
    totals: tuple[Floats, Indices, Digest] | None


def _sampled(about: Source, dataset: Dataset, selection: _Selection) -> Source:
    """The sample is the rows with the lowest draws, so it does not depend on the batches."""
    schema, most = about.schema, dataset.most_held(_width(about.schema))
    wanted, n_rows = most + 5 * most**0.5, dataset.n_rows  # so that chance seldom leaves too few
    names = None if n_rows <= most else digested(schema) if selection.weigh is None else []
    for _ in range(2):  # again if many rows were left out
        drawn: list[_Drawn] = []
        work = partial(_draw, selection, names, about.seed, wanted / n_rows)
        width = 1 if isinstance(dataset, InMemory) or not schema.texts else _width(schema)
        dataset.each(Message("Sampling"), schema, work, drawn.append, width)
        n_rows = sum(each.n_rows for each in drawn)
        if sum(len(each.cases.table) for each in drawn) >= min(most, n_rows):
            break
    if unlabelled := sum(each.n_unlabelled for each in drawn):
        rows = counted(unlabelled, "row", "rows")
        warn(
            "Left out {rows} in which the target {target!r} is missing.",
            rows=rows,
            target=schema.target,
        )
    if not n_rows:
        raise BayeswoodError("No row has both a class and a weight above zero.")
    source = about._holding(_lowest([each.cases for each in drawn], about.seed, most))
    if names is None or source.n_rows == n_rows:
        return source
    class_weights, class_rows, digests = zip(*(d.totals for d in drawn if d.totals), strict=True)
    digest = sum(digests[1:], digests[0])
    weights, sizes = np.sum(class_weights, axis=0), np.sum(class_rows, axis=0)
    mean = source.mean_survey_weight and float(weights.sum()) / n_rows
    selection = selection._replace(mean_weight=mean or 1.0)
    rest = _Rest(dataset, selection, weights / (mean or 1.0), sizes, schema)
    return replace(source, n_rows=n_rows, mean_survey_weight=mean, _rest=rest, _digest=digest)


def _width(schema: Schema) -> int:
    """The cells' worth of memory that a row takes."""
    return len(schema.columns) + _TEXT_CELLS * len(schema.texts)


def _draw(
    selection: _Selection,
    digested: Sequence[str] | None,
    seed: int,
    share: float,
    rows: pa.Table,
    table: Table,
    start: int,
) -> _Drawn:
    cases = selection(rows, table, start)
    taken = (
        cases if share >= 1 else cases.take(np.flatnonzero(draws(seed, 0, cases.numbers) < share))
    )
    totals = None
    if digested is not None:
        digest = digest_of(cases.table, digested, len(table))
        totals = _class_weights(cases.table), _class_rows(cases.table), digest
    return _Drawn(taken, len(cases.table), _n_unlabelled(table), totals)


def _n_unlabelled(table: Table) -> int:
    if table.schema.target is None:
        return 0
    return int(np.count_nonzero(table.labels == table.schema.class_column.size))


def _drawn_below(seed: int, share: float, cases: Cases) -> list[list[Table]]:
    if share >= 1:
        return [[cases.table]]
    return [[cases.table.take(np.flatnonzero(draws(seed, 0, cases.numbers) < share))]]


def _lowest(parts: list[Cases], seed: int, most: int) -> Cases:
    def joined(
        arrays: list[Any],
    ) -> Any:  # a view may be of the user's frame, which they may change
        is_own = len(arrays) == 1 and (arrays[0].flags.owndata or arrays[0].dtype == np.int32)
        return (arrays[0] if is_own else np.concatenate(arrays))[best]

    best: Any = slice(None)
    numbers = joined([part.numbers for part in parts])
    if len(numbers) > most:
        best = np.sort(np.argsort(draws(seed, 0, numbers), kind="stable")[:most])
    tables, schema = [part.table for part in parts], parts[0].table.schema
    keys = joined([part.keys for part in parts])
    marks = tuple(joined(list(own)) for own in zip(*(p.marks for p in parts), strict=True))
    # A column at a time, so that the sample is never held twice.
    columns = parallel_map(
        lambda name: joined([table.arrays.pop(name) for table in tables]),
        schema.names,
        len(numbers) * len(schema.names) // QUICK_CELLS,
    )
    arrays = dict(zip(schema.names, columns, strict=True))
    return Cases(
        Table(schema, arrays, joined([t.weights for t in tables])), numbers[best], keys, marks
    )


def _class_weights(table: Table) -> Floats:
    if table.schema.target is None:
        return table.weights.sum(keepdims=True)
    return count(table, (table.schema.target,)).known


def _class_rows(table: Table) -> Indices:
    if table.schema.target is None:
        return np.array([len(table)])
    return np.bincount(table.labels, minlength=len(table.schema.classes))


def _measured(
    selection: _Selection,
    schema: Schema,
    measure: Callable[[Cases], list[A]],
    rows: pa.Table,
    table: Table,
    start: int,
) -> list[A]:
    cases = selection(rows, table, start)
    return measure(cases.under(schema)) if len(cases.table) else []


def marks_of(rows: pa.Table, column: Column) -> Indices:
    """The `id_hashes` of a column, whose missing codes are no ids."""
    has_codes = column.missing or column.missing_ranges
    missing = MissingCodes(column.missing, column.missing_ranges) if has_codes else None
    return id_hashes(rows[column.name], column.name, missing)
