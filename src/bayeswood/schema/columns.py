"""What the columns are: names, levels and cuts."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from bayeswood.base.arrays import Floats
from bayeswood.base.phrases import Message
from bayeswood.cells.values import Level
from bayeswood.cells.words import Vocabulary
from bayeswood.schema.kinds import CATEGORY, DATE, NUMBER, TEXT, TIME_OF_DAY, Kind, Quantity

_LONGEST_TITLE = 70
MISSING = Message("(missing)")
BLANK = "(blank)"  # the label of the level that is an empty text
OTHER = "(other)"  # the level that stands for the rare ones


class Saved(Struct, frozen=True, dict=True, omit_defaults=True, forbid_unknown_fields=True):
    """An immutable value that is stored in the model file under its fields' own names."""


class Column(Saved, frozen=True):
    """A nominal column has `levels`. A numeric one has none, and has `cuts` if it is binned.

    Nominal and binned columns are *coded*: their values are numbered from 0, and the code `size`
    stands for a missing or unseen value. A value on a cut is in the bin below, unless that cut
    is also in `cuts_going_up`. The `special` codes of a binned column are numbered after its bins.

    A text column has a `token_rule`. A nominal one with a `source` is not in the input: it says
    whether that text column has any of its `words`.

    The remaining fields say what a raw value means; `finders.py` applies them.
    """

    name: str
    levels: tuple[Level, ...] | None = None
    cuts: tuple[float, ...] | None = None
    cuts_going_up: tuple[float, ...] = ()
    title: str = ""  # the variable's label
    level_labels: tuple[str, ...] = ()  # one for each level, or none; "" where a level has none
    missing: tuple[Level, ...] = ()  # codes that stand for a missing value
    missing_ranges: tuple[tuple[float, float], ...] = ()  # both ends included
    fold: bool = False  # letter case, outer spaces and Unicode form do not tell levels apart
    decimal_comma: bool = False  # the text 1.234 is a thousand and more
    # Its numbers are days since 1970-01-01. "dmy" and "mdy" also settle what 01/02/2024 is.
    date: Literal["ymd", "dmy", "mdy"] | None = None
    ordered: bool = False  # its `own_levels` were declared to rise
    special: tuple[float, ...] = ()  # numbers that are codes, apart from real values and missing
    clock: bool = False  # its numbers are times of day, as parts of a day: noon is 0.5
    duration: bool = False  # its numbers are days, and came as durations, such as SQL's intervals
    units: tuple[str, ...] = ()  # the spellings of the one unit that its numbers came with
    money: bool = False  # its numbers came as PostgreSQL's type of that name
    pooled: bool = False  # its last level, `OTHER`, is every value that is no level and not missing
    tick_box: bool = False  # the level "" is every missing value but the codes declared so
    aliases: tuple[tuple[Level, Level], ...] = ()  # other spellings, each with its level
    # For a card's words: its training numbers were all whole, and perhaps only two, as 0 and 1.
    whole: bool = False
    two_values: tuple[float, float] | None = None
    token_rule: Literal[1] | None = None
    source: "Column | None" = None
    words: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.token_rule and (self.is_coded or self.special):
            raise ValueError(f"the text column {self.name!r} has levels, cuts or special codes")
        if self.source is not None or self.words:
            if not (self.source and self.source.token_rule and self.levels == ("no", "yes")):
                raise ValueError(f"column {self.name!r} does not ask for words of a text")
            Vocabulary(self.words)
        if self.tick_box and "" not in (self.levels or ()):
            raise ValueError(f"the tick box {self.name!r} has no level for its blanks")
        if self.level_labels and len(self.level_labels) != len(self.levels or ()):
            raise ValueError(f"column {self.name!r} does not have one label for each level")
        if self.pooled and (self.levels or ())[-1:] != (OTHER,):
            raise ValueError(f"the last level of column {self.name!r} is not {OTHER}")
        if self.levels is not None and self.cuts is not None:
            raise ValueError(f"column {self.name!r} has both levels and cuts")
        if self.levels and len(set(self.levels)) < len(self.levels):
            raise ValueError(f"column {self.name!r} repeats a level")
        if self.cuts and any(low >= high for low, high in pairwise(self.cuts)):
            raise ValueError(f"the cuts of column {self.name!r} do not rise")
        if self.special and self.levels is not None:
            raise ValueError(f"column {self.name!r} has both levels and special codes")
        if len(set(self.special)) < len(self.special):
            raise ValueError(f"column {self.name!r} repeats a special code")

    @cached_property
    def kind(self) -> Kind:
        return TEXT if self.token_rule else self.quantity if self.levels is None else CATEGORY

    @cached_property
    def quantity(self) -> Quantity:
        """What its numbers are, if it has any."""
        return DATE if self.date else TIME_OF_DAY if self.clock else NUMBER

    @cached_property
    def shown(self) -> str:
        """What a document calls it: its name, and its label if it has one, as in SPSS."""
        if self.source is not None:
            return self.source.has_text(self.words)
        return self.titled(_LONGEST_TITLE) if self.title else self.name

    def has_text(self, words: Sequence[str]) -> Message:
        """That this text column has any of some words."""
        if len(words) == 1:
            return Message('{name} has "{word}"', name=self.name, word=words[0])
        return Message("{name} has any of: {words}", name=self.name, words=words_text(words))

    def having(self, words: tuple[str, ...]) -> "Column":
        """Whether this text column has any of the words. It is missing where the text is."""
        return Column(f"{self.has_text(words)}", ("no", "yes"), source=self, words=words)

    def titled(self, longest: int) -> str:
        """Its name on one line, and up to so much of its label."""
        name, title = (" ".join(text.split()) for text in (self.name, self.title))
        if not longest or title.casefold() in ("", name.casefold()):
            return name
        return (
            f"{name} ({title if len(title) <= longest else title[: longest - 3].rstrip() + '...'})"
        )

    @cached_property
    def is_coded(self) -> bool:
        return self.levels is not None or self.cuts is not None

    @cached_property
    def own_levels(self) -> tuple[Level, ...]:
        """The levels that are values of the rows, which that of the pooled ones is not."""
        return (self.levels or ())[: -1 if self.pooled else None]

    @cached_property
    def size(self) -> int:
        """The number of levels, or of bins and special codes."""
        if self.levels is not None:
            return len(self.levels)
        return self.n_bins + len(self.special_codes)

    @cached_property
    def n_bins(self) -> int:
        """The number of bins of real values. Only these are in order; a nominal column has none."""
        return len(self.cuts or ()) + 1 if self.kind.is_quantity else 0

    @cached_property
    def special_codes(self) -> dict[float, int]:
        """The code of each special number, if the column is binned."""
        numbered = enumerate(self.special if self.is_coded else (), self.n_bins)
        return {number: code for code, number in numbered}

    @cached_property
    def edges(self) -> Floats:
        """The largest value of each bin but the last."""
        cuts = np.array(self.cuts or (), dtype=np.float64)
        if not self.cuts_going_up:
            return cuts
        return np.where(np.isin(cuts, self.cuts_going_up), np.nextafter(cuts, -np.inf), cuts)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """How each level, bin or special code is shown. Those in our own words are phrases."""
        if self.levels is None:
            return (*self._bin_labels(), *map(self.special_label, self.special_codes))
        if self.source is not None:
            return Message("no"), Message("yes")
        labels = list(map(str, self.levels))
        if self.level_labels:
            uses = Counter([*self.level_labels, *labels])
            labels = [
                (label if uses[label] == 1 else f"{label} ({level})") if label else level
                for level, label in zip(labels, self.level_labels, strict=True)
            ]
        if self.tick_box and labels[blank := self.levels.index("")] == BLANK:
            labels[blank] = Message("(blank)")
        return (*labels[:-1], Message("(other)")) if self.pooled else tuple(labels)

    def special_label(self, number: float) -> str:
        """Such as `special code -9`."""
        return Message("special code {x}", x=self.text(number))

    def text(self, number: float) -> str:
        """One of its numbers with every digit that it has, or the date or time that it is."""
        return self.quantity.text(number)

    def cut_text(self, cut: float, goes_up: bool = False) -> tuple[str, bool]:
        """A cut as it is printed, and whether the printed value is in the bin above."""
        return self.quantity.cut_text(cut, goes_up)

    def _bin_labels(self) -> tuple[str, ...]:
        if not self.cuts:
            return (Message("any real value") if self.special else Message("any"),)
        if self.kind is DATE:
            ends = [(self.text(edge), False) for edge in self.edges]
        else:
            ends = [self.cut_text(cut, cut in self.cuts_going_up) for cut in self.cuts]
            if len({text for text, _ in ends}) < len(ends):
                ends = [(repr(cut), cut in self.cuts_going_up) for cut in self.cuts]
        inner = (
            f"{'[' if low_up else '('}{low}, {high}{')' if high_up else ']'}"
            for (low, low_up), (high, high_up) in pairwise(ends)
        )
        (first, first_up), (last, last_up) = ends[0], ends[-1]
        return f"{'<' if first_up else '<='} {first}", *inner, f"{'>=' if last_up else '>'} {last}"

    def pooling(self, kept: Sequence[int]) -> "Column":
        """This nominal column, with one level for all but those whose codes are `kept`."""
        levels, labels = self.levels or (), self.level_labels
        kept = [code for code in kept if levels[code] != OTHER]
        is_box = self.tick_box and any(levels[code] == "" for code in kept)
        shown = [labels[code] for code in kept] if labels else []
        return replace(
            self,
            levels=(*(levels[code] for code in kept), OTHER),
            tick_box=is_box,
            level_labels=(*shown, "") if any(shown) else (),
            pooled=True,
        )

    def binned(self, cuts: Iterable[float], going_up: Iterable[float] = ()) -> "Column":
        """This numeric column, cut at `cuts`."""
        return replace(self, cuts=tuple(map(float, cuts)), cuts_going_up=tuple(going_up))


def words_text(words: Iterable[str]) -> str:
    """A list of words. A sign is quoted, or it would be lost among the commas."""
    return ", ".join(word if word.replace(" ", "").isalnum() else f'"{word}"' for word in words)


class Schema(Saved, frozen=True):
    """The columns of a table or model, in table order. A classifier's has a `target`.

    The `source` of a column is not among them, but can be looked up by its name.
    """

    columns: tuple[Column, ...]
    target: str | None = None

    def __post_init__(self) -> None:
        if len({*self.names}) < len(self.columns) or any(
            c.source and c.source.name in self.names for c in self.columns
        ):
            raise ValueError("two columns have one name")
        if self.target is not None and not (self.target in self and self[self.target].levels):
            raise ValueError("the target is not a column with levels")

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        sources = (column.source for column in self.columns if column.source)
        return {column.name: column for column in (*sources, *self.columns)}

    def __getitem__(self, name: str) -> Column:
        return self._by_name[name]

    def __contains__(self, name: str) -> bool:
        return name in self._by_name

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def inputs(self) -> "Schema":
        """The columns that rows must have. A text column replaces those that ask for its words."""
        if not any(column.source for column in self.columns):
            return self
        return Schema(tuple(dict.fromkeys(c.source or c for c in self.columns)), self.target)

    @cached_property
    def texts(self) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if column.kind.is_text)

    @cached_property
    def attributes(self) -> tuple[Column, ...]:
        """Every column but the target."""
        return tuple(column for column in self.columns if column.name != self.target)

    @cached_property
    def places(self) -> dict[str, int]:
        """Each attribute's place in `attributes`, by name."""
        return {column.name: place for place, column in enumerate(self.attributes)}

    @cached_property
    def class_column(self) -> Column:
        assert self.target is not None
        return self[self.target]

    @property
    def classes(self) -> tuple[Level, ...]:
        return self.class_column.levels or ()

    def select(self, names: Iterable[str]) -> "Schema":
        """Only the named attributes, still in table order, and the target."""
        kept = {*names, self.target}
        return Schema(tuple(c for c in self.columns if c.name in kept), self.target)

    def shown(self, names: Iterable[str], separator: str = ", ") -> str:
        """What a document calls some columns."""
        return separator.join(self[name].shown if name in self else name for name in names)

    def replacing(self, columns: Mapping[str, Column]) -> "Schema":
        """The same schema, with these columns in place of their namesakes."""
        return Schema(tuple(columns.get(c.name, c) for c in self.columns), self.target)
