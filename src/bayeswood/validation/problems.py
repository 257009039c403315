"""What has changed, in plain words. A change must be large, and also more than noise."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bayeswood.base.arrays import Floats
from bayeswood.base.phrases import Message, Phrase, listed
from bayeswood.models.saving.unknown_words import UNKNOWN_SHARES
from bayeswood.schema.coder import Unseen
from bayeswood.stats.disclosure import FEW_LEVELS, LEAST_ROWS
from bayeswood.stats.independence import count_test
from bayeswood.validation.stability import Shift, chance_index, stability_index

LEAST_CASES = 20  # fewer are a handful, which is never drift
MODERATE, MAJOR = 0.1, 0.25  # the customary limits of a stability index
_FALSE_ALARMS = 0.01  # shared among all the tests of a batch
_TESTS_PER_COLUMN = 3
_LEAST_RISE = 0.05  # in the share of rows that are blank, outside the range or new
_GROSSLY_OUTSIDE, _GROSSLY_NEW = 0.25, 0.5
_LEAST_BINS = 7  # of a quantity
_MOST_CELLS, _LEAST_EXPECTED = 20, 5  # of more cells, the sparse ones are pooled: Cochran's rule


class Problem(NamedTuple):
    """`column` is None for the score. It is `gross` if it speaks of a broken feed."""

    column: str | None
    text: Phrase
    gross: bool = False
    is_of_new_levels: bool = False


def problems_in(
    attributes: Sequence[Shift], score: Shift | None, unseen: Unseen, only_gross: bool = False
) -> list[Problem]:
    """The gross ones come first. A column's shift is named only if nothing plainer explains it."""
    level = _FALSE_ALARMS / (_TESTS_PER_COLUMN * len(attributes) + 1)
    found: list[Problem] = []
    for shift in (each for each in attributes if _is_judged(each)):
        plain = [*_blank(shift, level), *_outside(shift, level), *_new(shift, level, unseen)]
        plain += _rare(shift, level)
        found += plain
        if shift.known.kind.is_text:  # fewer unknown words are no problem
            found += _unknown_words(shift, level)
            continue
        if not any(each.gross for each in plain) and (
            _has_collapsed(shift) or not (plain or only_gross)
        ):
            found += _shifted(shift, level)
    is_judged = score is not None and _is_judged(score) and not score.earlier.approximate
    # A model is surer of the rows that it learnt from, so an overfitted one shifts on any others.
    # The score therefore counts only if some attribute has changed, however little.
    if (
        score
        and is_judged
        and _has_moved(score, MODERATE if found else MAJOR, level)
        and (found or any(_has_moved(each, 0, level) for each in attributes))
    ):
        found.append(
            Problem(
                None,
                Message("The score has shifted (stability index {index:.2f}).", index=score.psi),
            )
        )
    return sorted((p for p in found if p.gross or not only_gross), key=lambda p: not p.gross)


def _is_judged(shift: Shift) -> bool:
    return shift.n_now * shift.design_effect >= LEAST_CASES


def _blank(shift: Shift, level: float) -> Iterator[Problem]:
    then = float(shift.shares[0][-1])
    now = shift.share_of(max(shift.found.weights[-1] - shift.found.new, 0))
    if _has_risen(shift, then, now, level):
        text = Message(
            "{name} has gone blank: it is missing in {now} of the rows, against {then} before.",
            name=_name(shift),
            now=_percent(now),
            then=_percent(then),
        )
        yield Problem(shift.known.name, text, gross=1 - now <= (1 - then) / 2)


def _outside(shift: Shift, level: float) -> Iterator[Problem]:
    # One of n + 1 exchangeable values is the highest, and one the lowest.
    then, ends = 1 / (shift.n_then + 1), shift.earlier.span or ()
    sides = zip(("below", "above"), (shift.found.below, shift.found.above), ends, strict=False)
    for side, weight, end in sides:
        if _has_risen(shift, then, now := shift.share_of(weight), level):
            values = {
                "name": _name(shift),
                "now": _percent(now),
                "end": shift.known.quantity.short_text(end),
            }
            text = Message(
                "{name} has moved out of range: {now} of the rows are below {end}, and none was "
                "before.",
                **values,
            )
            if side == "above":
                text = Message(
                    "{name} has moved out of range: {now} of the rows are above {end}, and none "
                    "was before.",
                    **values,
                )
            present = 1 - shift.shares[1][-1]
            yield Problem(shift.known.name, text, now >= _GROSSLY_OUTSIDE * present)


def _new(shift: Shift, level: float, unseen: Unseen) -> Iterator[Problem]:
    if not shift.found.new:
        return
    # Good and Turing: unseen levels are about as common as those that were seen once.
    cases = shift.cases[0][:-1]
    then = float(cases[cases < 1.5].sum() / shift.n_then)
    if _has_risen(shift, then, now := shift.share_of(shift.found.new), level):
        new = unseen[shift.known.name][0]
        are_few = shift.known.size + len(new) <= FEW_LEVELS  # or they may name people
        levels = listed(new, 3) if are_few else "…"
        text = Message(
            "{name} has new levels in {now} of the rows, which count as missing: {levels}.",
            name=_name(shift),
            now=_percent(now),
            levels=levels,
        )
        yield Problem(shift.known.name, text, now - then >= _GROSSLY_NEW, is_of_new_levels=True)


def _rare(shift: Shift, level: float) -> Iterator[Problem]:
    if not shift.known.pooled:
        return
    then, now = (float(shares[-2]) for shares in shift.shares)
    # Good and Turing: later rows add about as many as had the levels that were only just kept.
    cases = shift.cases[0][:-2]
    expected = then + float(cases[cases < LEAST_ROWS + 0.5].sum() / shift.n_then)
    if _has_risen(shift, expected, now, level):
        text = Message(
            "{name} has new or rare levels in {now} of the rows, against {then} before.",
            name=_name(shift),
            now=_percent(now),
            then=_percent(then),
        )
        yield Problem(shift.known.name, text, gross=now - expected >= _GROSSLY_NEW)


def _unknown_words(shift: Shift, level: float) -> Iterator[Problem]:
    """Of the rows that have a text, at the share of unknown words past which they rose most."""
    texts = [cases[:-1] for cases in shift.cases]
    if not (texts[0].sum() > 0 and texts[1].sum() * shift.design_effect >= LEAST_CASES):
        return
    then, now = ((1 - cases.cumsum()[:-1] / cases.sum()).clip(0) for cases in texts)
    cut = int((now - then).argmax())
    rise = now[cut] - then[cut]
    sides = (np.add.reduceat(cases, [0, cut + 1]) for cases in texts)
    if rise >= 2 * _LEAST_RISE and _differ(next(sides), next(sides), level):
        text = Message(
            "{name} has more unknown words: they are over {share} of the words in {now} of the "
            "texts, against {then} before.",
            name=_name(shift),
            share=_percent(UNKNOWN_SHARES[cut]),
            now=_percent(now[cut]),
            then=_percent(then[cut]),
        )
        if not cut:
            text = Message(
                "{name} has more unknown words: {now} of the texts have some, against {then} "
                "before.",
                name=_name(shift),
                now=_percent(now[cut]),
                then=_percent(then[cut]),
            )
        yield Problem(shift.known.name, text, gross=bool((now - then)[-2] >= _GROSSLY_NEW))


def _shifted(shift: Shift, level: float) -> Iterator[Problem]:
    if not _has_moved(shift, MAJOR if shift.earlier.approximate else MODERATE, level):
        return
    then, now = shift.shares
    # Where the rows went says more than where they came from, unless they were missing, or
    # left one cell, such as a special code, for several.
    moved = now - then
    is_filled = abs(moved[-1]) >= np.abs(moved).max() - 1e-9
    gained, lost = int(moved[:-1].argmax()), int(moved[:-1].argmin())
    is_drained = now[lost] < then[lost] / 2 and -moved[lost] > moved[gained] + 1e-9
    cell = shift.column.size if is_filled else lost if is_drained else gained
    values = {
        "name": _name(shift),
        "index": shift.psi,
        "now": _percent(now[cell]),
        "then": _percent(then[cell]),
    }
    if is_filled:
        text = Message(
            "{name} has shifted (stability index {index:.2f}): it is missing in {now} of the "
            "rows, against {then} before.",
            **values,
        )
    else:
        text = Message(
            "{name} has shifted (stability index {index:.2f}): {cell} has {now} of the rows, "
            "against {then} before.",
            cell=listed([shift.column.labels[cell]]),
            **values,
        )
    yield Problem(shift.known.name, text, not is_filled and _has_collapsed(shift))


def _has_collapsed(shift: Shift) -> bool:
    """Whether nearly all the numbers are in a bin that had few, as if in another unit, or all 0.

    Levels and a few codes are spared, since a batch may well be of one region or product.
    """
    if shift.column.n_bins < _LEAST_BINS:
        return False
    then, now = (shares[:-1] for shares in shift.shares)
    cell = now.argmax()
    return bool(now[cell] > 0.95 * now.sum() and then[cell] <= then.sum() / 3)


def _has_risen(shift: Shift, then: float, now: float, level: float) -> bool:
    if now - then < _LEAST_RISE:
        return False
    both = np.array([[then, 1 - then], [now, 1 - now]]).clip(0)
    return _differ(both[0] * shift.n_then, both[1] * shift.n_now, level)


def _has_moved(shift: Shift, limit: float, level: float) -> bool:
    then, now = shift.cases
    # New levels are the rarest, and so are kept with them, apart from the missing values.
    new = min(shift.share_of(shift.found.new) * shift.n_now, now[-1])
    now[-1] -= new
    expected = (then + now) * min(shift.n_then, shift.n_now) / (shift.n_then + shift.n_now)
    is_rare = (expected < _LEAST_EXPECTED) & (len(then) > _MOST_CELLS)
    if shift.known.pooled:  # which of its sparse levels were kept was chance
        is_rare[:-1] |= then[:-1] < 2 * _LEAST_EXPECTED
        is_rare[-2] = True
    then = np.append(then[~is_rare], then[is_rare].sum())
    now = np.append(now[~is_rare], now[is_rare].sum() + new)
    is_large = stability_index(then, now) - chance_index(then, now) >= limit
    return is_large and _differ(then, now, level)


def _differ(then: Floats, now: Floats, level: float) -> bool:
    return count_test(np.stack([then, now]), "g2-adjusted").p_value < level


def _name(shift: Shift) -> str:
    return repr(shift.known.name)


def _percent(share: float) -> str:
    return f"{share:.1%}".replace(".0%", "%")
