"""The options of a card, and the constraints that they put on its columns."""

from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import msgspec

from bayeswood.base.messages import BayeswoodError, unknown, warn
from bayeswood.base.options import Names, as_dict, declared, option
from bayeswood.base.phrases import Message, Remedy, listed
from bayeswood.cards.model.scale import ScaleOptions
from bayeswood.cells.values import Level
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.finders import LevelFinder
from bayeswood.stats.binning import BinningOptions, Special

MOST_CLASSES = 50  # more columns than this are not read, and take long to fill
MOST_ORDERED_LEVELS = 250
Direction = Literal["up", "down", "auto"]
_SIGNS = {"up": 1, "down": -1, "auto": 0}


@dataclass(frozen=True)
class CardOptions(ScaleOptions):
    """The options of a card."""

    lines: Annotated[int, msgspec.Meta(ge=1, le=200)] = option(
        30, "Most lines that give points, besides the start."
    )
    max_conditions: Annotated[int, msgspec.Meta(ge=1, le=4)] = option(
        2, "Most conditions in a line; 1 allows no rules."
    )
    slopes: bool = option(True, 'Allow lines such as "each full 50 above 200, at most 26 times".')
    monotone: Literal["auto"] | dict[str, Direction | list[Level]] | None = option(
        None,
        'Attributes along which the score moves one way, as in {"income": "up", "debt": "down"}, '
        'or their levels from the lowest score to the highest; "auto" picks a way for each.',
    )
    min_share: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = option(
        None, "Least share of the rows that a line rests on; by default 0.2%, and five rows."
    )
    keep: Names = option((), "Attribute that must have a line.")
    cuts: dict[str, list[float | str]] | None = option(None, declared(BinningOptions)["cuts"].help)
    special: Special | None = option(None, declared(BinningOptions)["special"].help)

    def __post_init__(self) -> None:
        if not 1 <= self.points_to_double <= 10_000:
            raise BayeswoodError(
                "A card's points are whole, so points_to_double must be from 1 to 10,000, not "
                "{points_to_double:g}.",
                points_to_double=self.points_to_double,
            )


class Order(NamedTuple):
    """The score moves one way along an attribute: up, down or, for the `sign` 0, as the data say.

    `codes` are a nominal attribute's levels, in rising order.
    """

    sign: int
    codes: tuple[int, ...] = ()


def check_classes(schema: Schema) -> None:
    """Refuse more classes than a card has room for."""
    if len(schema.classes) > MOST_CLASSES:
        raise BayeswoodError(
            "A card has a column for each class, so its limit is {most}, and {target!r} has "
            "{n:,}. Group them, or use refined-nb.",
            most=MOST_CLASSES,
            target=schema.target,
            n=len(schema.classes),
        )


def check_options(schema: Schema, options: CardOptions) -> None:
    """Refuse what names no attribute, or cannot hold on any rows."""
    for name in options.keep:
        _attribute(schema, "keep", name)
    if (n_kept := len({*options.keep})) > options.lines:
        raise BayeswoodError(
            "The constraints cannot all hold: keep needs {needed} lines, and lines is {lines}. "
            "Allow {remedy} or more, or keep fewer attributes.",
            needed=n_kept,
            lines=options.lines,
            remedy=Remedy("lines", n_kept, of_method=True),
        )
    if len(schema.classes) <= 2:
        return
    if options.monotone:
        raise BayeswoodError(
            "monotone needs two classes, since it is about one score, and {target!r} has {n}. "
            "Leave it out, or join the classes into two.",
            target=schema.target,
            n=len(schema.classes),
        )
    given, usual = as_dict(options), as_dict(ScaleOptions())
    if idle := [name for name in ("good", "points", "odds") if given[name] != usual[name]]:
        warn(
            "With more than two classes each has its own points, so {idle} is not used.",
            idle=listed(idle),
        )


def monotone_orders(schema: Schema, options: CardOptions) -> dict[str, Order]:
    """The order of each attribute that `monotone` is about."""
    if isinstance(options.monotone, str):
        ordered = (c for c in schema.attributes if c.kind.is_quantity or c.ordered)
        return {column.name: _order(column, "auto") for column in ordered}
    return {
        name: _order(_attribute(schema, "monotone", name), asked)
        for name, asked in (options.monotone or {}).items()
    }


def _attribute(schema: Schema, option_name: str, name: str) -> Column:
    if name not in schema.places:
        raise BayeswoodError(
            "{option_name}: {cause}",
            option_name=option_name,
            cause=unknown(Message("attribute"), name, schema.places),
        )
    return schema[name]


def _order(column: Column, asked: Direction | list[Level]) -> Order:
    name, levels = column.name, column.own_levels  # the pooled ones have no place in an order
    if len(levels) > MOST_ORDERED_LEVELS:
        raise BayeswoodError(
            "monotone: {name!r} has {n:,} levels, and the limit is {most}. Read it as numbers, or "
            "group its levels.",
            name=name,
            n=len(levels),
            most=MOST_ORDERED_LEVELS,
        )
    if not isinstance(asked, str):
        codes = list(map(LevelFinder(column).find, asked))
        codes = [code for code in codes if code is not None] if column.pooled else codes
        if (
            column.kind.is_quantity
            or len(codes) != len(levels)
            or {*codes} != {*range(len(levels))}
        ):
            if levels:
                raise BayeswoodError(
                    'monotone: give {name!r} "up" or "down", or list each of its levels once: '
                    "{levels}.",
                    name=name,
                    levels=listed(levels, 25),
                )
            raise BayeswoodError('monotone: give {name!r} "up" or "down".', name=name)
        return Order(1, tuple(code or 0 for code in codes))
    if column.kind.is_quantity or column.ordered:
        return Order(_SIGNS[asked], tuple(range(len(levels))))
    if not any(isinstance(level, str) for level in levels):
        return Order(_SIGNS[asked], tuple(sorted(range(len(levels)), key=levels.__getitem__)))
    raise BayeswoodError(
        "monotone: the levels of {name!r} have no order, so it cannot go {asked!r}. List them "
        "from the lowest score to the highest; they are {levels}.",
        name=name,
        asked=asked,
        levels=listed(levels, 25),
    )
