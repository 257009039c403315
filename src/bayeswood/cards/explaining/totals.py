"""The table in which the reader of a card of two classes looks up a total."""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from bayeswood.base.numerals import amount, interval, numeral
from bayeswood.base.phrases import Message
from bayeswood.cards.model.bins import Bins
from bayeswood.cards.model.lines import Line
from bayeswood.cards.model.text import CardText, chance_text, share_text
from bayeswood.documents.blocks import Field, ResultTable, table_of
from bayeswood.metrics.intervals import wilson_interval

_MOST_EXACT, _MOST_ROUND = 16, 14  # totals in the table
_RARE = 10  # rows; a total that fewer had is pooled with its rare neighbours
_MOST_CELLS = 20_000  # of the attributes that rules tie together
_SPARE = 3.5  # log odds beyond the even and the usual total, which few rows pass


def chances(card: CardText) -> list[tuple[str, str]]:
    """Totals, and the probability of the other class at each.

    A card with few totals has just those. Any other has round ones, open at the ends.
    """
    good, unit = card.scale.good, card.scale.unit
    if good is None or card.scale.is_risk:
        return []

    def column(total: float) -> tuple[str, str]:
        return f"{total:.12g}", chance_text((1 - math.tanh((total - card.even) * unit / 2)) / 2)

    groups = [_totals_of(card, lines, good) for lines in _tied(card.lines)]
    if (exact := _few_sums(groups, _MOST_EXACT)) is not None:
        return [column(total) for total in exact]
    low, high = sum(min(own) for own, _ in groups), sum(max(own) for own, _ in groups)
    usual = sum(line.points[good] * _mean_times(line) for line in card.lines)
    wanted = [min(card.even, usual) - _SPARE / unit, max(card.even, usual) + _SPARE / unit]
    first, last = np.clip(wanted, low, high).tolist()
    sizes = (1, 2, 5, *(size * 10**power for power in range(14) for size in (10, 20, 25, 50)))
    step = next(size for size in sizes if last // size - first // size < _MOST_ROUND)
    shown: Sequence[float] = range(math.ceil(first / step) * step, math.floor(last) + 1, step)
    shown = shown if len(shown) > 1 else [low, high]
    columns = [column(total) for total in shown]
    if low < shown[0]:
        columns[0] = _or_less(columns[0][0]), _or_more(columns[0][1])
    if high > shown[-1]:
        columns[-1] = _or_more(columns[-1][0]), _or_less(columns[-1][1])
    return columns


def risk_blocks(card: CardText) -> list[ResultTable]:
    """For a risk score: each total's predicted risk, beside that of the training rows."""
    if not card.scale.is_risk:
        return []

    def span(form: Callable[[float], str]) -> Callable[[Sequence[float]], str]:
        return lambda ends: form(ends[0]) if len({*map(form, ends)}) == 1 else interval(ends, form)

    def share(value: float) -> str:
        return numeral(share_text(value), value)

    fields = [
        Field("totals", Message("total"), span(lambda total: numeral(f"{total:.12g}", total))),
        Field("predicted", Message("predicted risk"), span(lambda p: numeral(chance_text(p), p))),
        Field("rows", Message("rows"), amount),
        Field("events", Message("events"), amount),
        Field("observed", Message("observed risk"), share),
        Field("interval", Message("95% interval"), lambda ends: interval(ends, share)),
    ]
    title = Message("The risk at each total, and that among the training rows")
    return [table_of(fields, _risks(card), title, name=Message("Risks"))]


def _risks(card: CardText) -> list[dict[str, Any]]:
    seen = {each.total: each for each in card.scale.totals}
    groups = [_totals_of(card, lines, card.scale.followed) for lines in _tied(card.lines)]
    possible = _few_sums(groups, _MOST_CELLS) or [
        sum(side(x) for x, _ in groups) for side in (min, max)
    ]
    runs: list[list[int]] = []
    size = math.inf
    for total in sorted({*seen, *map(round, possible)}):
        own = seen[total].size if total in seen else 0
        if max(size, own) >= _RARE:
            runs, size = [*runs, []], 0
        runs[-1].append(total)
        size += own
    lines = []
    for run in runs:
        ends = [run[0], run[-1]]
        risks = [(1 + math.tanh((total - card.even) * card.scale.unit / 2)) / 2 for total in ends]
        rows = [seen[total] for total in run if total in seen]
        weight, events = sum(x.weight for x in rows), sum(x.events for x in rows)
        lines.append({"totals": ends, "predicted": risks, "rows": weight, "events": events})
        if rows:
            size = weight / sum(x.weight / weight * x.weight / x.size for x in rows)
            share = min(events / weight, 1)
            lines[-1] |= {"observed": share, "interval": wilson_interval(share, size)}
    return lines


def _or_less(x: str) -> str:
    return x if x[0] in "<>" else Message("{x} or less", x=x)


def _or_more(x: str) -> str:
    return x if x[0] in "<>" else Message("{x} or more", x=x)


def _mean_times(line: Line) -> float:
    weights = line.counts.sum(axis=1)
    return float(weights @ np.arange(len(weights)) / (weights.sum() or 1))


def _tied(lines: Sequence[Line]) -> list[list[Line]]:
    """The lines, in groups that share no attribute."""
    groups: list[tuple[set[str], list[Line]]] = []
    for line in lines:
        names, own = set(line.attributes), [line]
        for other in [group for group in groups if group[0] & names]:
            groups.remove(other)
            names, own = names | other[0], own + other[1]
        groups.append((names, own))
    return [own for _, own in groups]


def _totals_of(card: CardText, lines: Sequence[Line], good: int) -> tuple[list[float], bool]:
    """What some lines can add up to, and whether that is all of it or only bounds."""
    names = sorted({name for line in lines for name in line.attributes})
    reach = [line.points[good] * line.most_times for line in lines]
    if not names:
        return [sum(reach)], True
    bounds: list[float] = [sum(side(points, 0) for points in reach) for side in (min, max)]
    if sum(line.most_times for line in lines) > 4 * _MOST_EXACT:  # bins would be slow to make
        return bounds, False
    axes = [Bins(card.schema[name], lines) for name in names]
    if math.prod(len(bins.cells) for bins in axes) > _MOST_CELLS:
        return bounds, False
    kept = [_occurring(bins) for bins in axes]
    table = sum(
        line.points[good]
        * reduce(np.multiply.outer, [b.times(line)[own] for b, own in zip(axes, kept, strict=True)])
        for line in lines
    )
    return np.unique(table).tolist(), True


def _occurring(bins: Bins) -> list[int]:
    """The places of the bins that a row can be in."""
    column, cells = bins.column, bins.cells.tolist()
    if column.kind.has_levels:
        return list(range(len(cells)))
    real = {cell for _, cell in bins.real}
    if column.whole:
        real &= set(bins.attainable.tolist())
    return [at for at, cell in enumerate(cells) if at >= bins.n_real or cell in real]


def _few_sums(groups: Sequence[tuple[list[float], bool]], most: int) -> list[float] | None:
    """Every sum of one total from each group, if they are few."""
    sums = {0.0}
    for totals, is_exact in groups:
        sums = {round(one + other, 6) for one in sums for other in totals}
        if not is_exact or len(sums) > most:
            return None
    return sorted(sums)
