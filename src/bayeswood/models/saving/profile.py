"""What a model keeps of its training rows, so that later rows can be compared with them."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from bayeswood.base.arrays import Floats, Indices, Ints
from bayeswood.base.options import Names, NonNegative, Positive
from bayeswood.cells.words import Texts
from bayeswood.kernels.counts import add_counts
from bayeswood.models.factors.lazy_rules import LazyRules
from bayeswood.models.factors.merge import places_in
from bayeswood.models.predictor import Predictor, most_probable
from bayeswood.models.saving.unknown_words import known_tokens, unknown_codes, unknown_column
from bayeswood.schema.columns import Column, Saved, Schema
from bayeswood.schema.table import Table, bins_of, word_codes
from bayeswood.stats.disclosure import SortedValues, are_counts

_MOST_ROWS = 20_000  # their noise adds about 0.0005 to a stability index over deciles
_MOST_CELLS, _LEAST_ROWS = 2_000_000, 1000
_MOST_TEXTS = 5000
N_BINS = 10
_SHARES = np.arange(1, N_BINS) / N_BINS - 1e-12  # a share that is met exactly counts as reached


class Distribution(Saved, frozen=True):
    """The weight of each level, or of each bin and special code, and last of the missing values.

    Numbers are binned at `cuts`, and their real values lie in `span`, unless there were none.
    Neither holds a value that too few rows have.
    It is `approximate` if it was pooled from parts that had other cuts, or another model's scores.
    Texts are binned by the share of their tokens that are not among the `words`.
    """

    weights: tuple[NonNegative, ...]
    cuts: tuple[float, ...] | None = None
    span: tuple[float, float] | None = None
    approximate: bool = False
    infinite: bool = False  # some values were, so such a value is not out of range
    words: Names | None = None

    def column(self, known: Column) -> Column:
        """The model's column, with the codes that `weights` follow."""
        if self.words is not None:
            return unknown_column(known)
        return known if self.cuts is None else known.binned(self.cuts)

    def values(self, own: Floats | Ints | Texts) -> Floats | Ints:
        """The values of the model's column, as those of `column`."""
        return own if self.words is None else unknown_codes(own, self.words)

    def check(self, known: Column) -> None:
        fits = known.kind.is_quantity == (self.cuts is not None) and sum(self.weights) > 0
        fits = fits and known.kind.is_text == (self.words is not None)
        fits = fits and len(self.weights) == self.column(known).size + 1
        if not fits or (self.span and (self.cuts is None or self.span[0] > self.span[1])):
            raise ValueError(f"the profile of {known.name!r} does not fit that column")


class Profile(Saved, frozen=True):
    """The distribution of each attribute and of the score, in rows worth `n_cases` cases."""

    n_cases: Positive
    attributes: dict[str, Distribution]
    score: Distribution | None = None

    def span(self, name: str) -> tuple[float, float] | None:
        """A range that holds the real values of a numeric attribute."""
        return self.attributes[name].span if name in self.attributes else None

    def check(self, schema: Schema) -> None:
        for name in self.attributes.keys() & schema.places.keys():
            self.attributes[name].check(schema[name])
        if self.score is not None:
            self.score.check(score_column(schema))


def profiled_rows(n_columns: int) -> int:
    """The size of the sample from which a profile is made."""
    return min(max(_MOST_CELLS // n_columns, _LEAST_ROWS), _MOST_ROWS)


def score_column(schema: Schema) -> Column:
    """The score is the second class's probability; with more classes, the most probable one."""
    return Column("score") if len(schema.classes) == 2 else schema.class_column


def scores_of(probabilities: Floats) -> Floats | Ints:
    """The values of `score_column`."""
    if probabilities.shape[1] == 2:
        # Rounded, so that another processor's last bits do not carry tied rows across a cut.
        return probabilities[:, 1].astype(np.float32).astype(np.float64)
    return most_probable(probabilities).astype(np.int32)


def weights_in(values: Floats | Ints, column: Column, weights: Floats | None) -> Floats:
    """The weight of each code of a nominal or binned column. With no weights, each row is 1."""
    codes = bins_of(np.asarray(values, np.float64), column) if column.kind.is_quantity else values
    if weights is None:
        return np.bincount(codes, minlength=column.size + 1).astype(np.float64)
    counts = np.zeros((column.size + 1, 1))
    add_counts(codes, np.zeros(len(codes), np.int32), weights, counts)
    return counts[:, 0]


def profile_of(
    schema: Schema, rows: Table, n_rows: int, is_survey: bool, like: Profile | None = None
) -> Profile:
    """Of the attributes in `n_rows`, from some or all of them; if possible, at `like`'s cuts."""
    weights, scale = rows.weights, n_rows / len(rows)
    n_cases = float(weights.sum())
    if is_survey or scale > 1:
        n_cases = float(1 / ((weights / n_cases) ** 2).sum())  # Kish's formula
    if is_survey:  # their mean is 1 in all the rows
        scale = n_rows / float(weights.sum())
    earlier, weighing = like.attributes if like else {}, _weighing(weights, scale)
    rows_per_weight = 0.0
    if are_counts(rows, is_survey):
        rows_per_weight = float(weights[0]) if weighing[0] is None else 1.0
    arrays = rows.arrays | word_codes(rows.arrays, schema)
    attributes = {
        c.name: distribution_of(arrays[c.name], c, *weighing, earlier.get(c.name), rows_per_weight)
        for c in schema.attributes
    }
    return Profile(min(n_cases, 1e100), attributes)


def with_score(
    profile: Profile,
    schema: Schema,
    probabilities: Floats,
    weights: Floats,
    like: Profile | None = None,
) -> Profile:
    """The profile, with the distribution of the scores of some of its rows."""
    weighing = _weighing(weights, _total(profile) / float(weights.sum()))
    scores, earlier = scores_of(probabilities), like.score if like else None
    return replace(profile, score=distribution_of(scores, score_column(schema), *weighing, earlier))


def with_moved_score(profile: Profile, slope: float, shift: float) -> Profile:
    """For a model whose log odds are `slope` times what they were, plus `shift`.

    With more than two classes the profile cannot tell which answers the rows would now get.
    """
    score = profile.score
    if score is None or score.cuts is None or score.span is None:
        return replace(profile, score=None)

    def moved(values: Sequence[float], side: float) -> list[float]:
        """A score stands for all the probabilities that round to it."""
        near = np.array(values, np.float32)
        ends = ((near.astype(np.float64) + np.nextafter(near, np.float32(side))) / 2).clip(0, 1)
        with np.errstate(all="ignore"):
            chances = 1 / (1 + np.exp(-slope * np.log(ends / (1 - ends)) - shift))
        return chances.astype(np.float32).astype(np.float64).tolist()

    cuts, span = moved(score.cuts, 2), (*moved(score.span[:1], -1), *moved(score.span[1:], 2))
    if not (np.isfinite(span).all() and (np.diff(cuts) > 0).all()):
        return replace(profile, score=None)
    return replace(profile, score=replace(score, cuts=tuple(cuts), span=span))


def with_own_score(profile: Profile, predictor: Predictor) -> Profile:
    """Lazy rules are too slow to score their rows while fitting, but they keep those rows."""
    if profile.score is not None or not isinstance(predictor, LazyRules):
        return profile
    n_rows = len(predictor.labels)
    rows = np.random.default_rng(0).permutation(n_rows)[:_LEAST_ROWS]
    probabilities = np.zeros((len(rows), len(predictor.schema.classes)))
    predictor.score(np.ascontiguousarray(predictor.codes[:, rows], np.float64), probabilities)
    score = with_score(profile, predictor.schema, probabilities, predictor.weights[rows]).score
    return replace(profile, score=score and replace(score, approximate=len(rows) < n_rows))


def _weighing(weights: Floats, scale: float) -> tuple[Floats | None, float]:
    """Equal weights become part of the scale, which saves work."""
    return (None, scale * weights[0]) if weights.min() == weights.max() else (weights, scale)


def distribution_of(
    values: Floats | Ints,
    column: Column,
    weights: Floats | None,
    scale: float = 1.0,
    like: Distribution | None = None,
    rows_per_weight: float = 0.0,
) -> Distribution:
    """Numbers are cut near their deciles, or as in `like`. Weights are multiplied by `scale`."""
    if column.kind.is_text:
        return _of_texts(values, column, weights, scale, rows_per_weight)
    if column.kind.has_levels:
        return Distribution(_kept(weights_in(values, column, weights) * scale))
    values = np.asarray(values, np.float64)
    real = np.where(np.isin(values, column.special), np.nan, values) if column.special else values
    order = None if weights is None else real.argsort()
    rising = np.sort(real) if order is None else real[order]
    rising = rising[: rising.searchsorted(np.nan)]
    # Cuts and ends come from the finite values. An infinite one is in the first or last bin.
    finite = slice(rising.searchsorted(-np.inf, "right"), rising.searchsorted(np.inf))
    n_known, rising = len(rising), rising[finite]
    own = None if weights is None else weights[order][finite]
    known = SortedValues(column, rising, own, rows_per_weight)
    cuts = _round_cuts(known, _deciles(rising, own)) if like is None else like.cuts or ()
    if (
        weights is None and not column.special and len(rising) == n_known
    ):  # the sorting has done the counting
        ends = np.array([0, *rising.searchsorted(cuts, "right"), len(rising), len(values)])
        found = ends[1:] - ends[:-1]
    else:
        found = weights_in(values, column.binned(cuts), weights)
    span = known.span() if len(rising) else None
    return Distribution(_kept(found * scale), cuts, span, infinite=len(rising) < n_known)


def _of_texts(
    texts: Texts, column: Column, weights: Floats | None, scale: float, rows_per_weight: float
) -> Distribution:
    weights = np.ones(len(texts)) if weights is None else weights
    some = slice(None, None, -(-len(texts) // _MOST_TEXTS))
    own = np.ascontiguousarray(weights[some])
    words, codes = known_tokens(texts[some], np.maximum(own * rows_per_weight, 1))
    found = weights_in(codes, unknown_column(column), own)
    return Distribution(_kept(found * scale * weights.sum() / own.sum()), words=words)


def _kept(weights: Floats) -> tuple[float, ...]:
    return tuple(np.minimum(weights, 1e100).tolist())


def _round_cuts(known: SortedValues, deciles: tuple[float, ...]) -> tuple[float, ...]:
    cuts = [-np.inf]
    for value, above in pairwise([*deciles, *known.rising[-1:].tolist()]):
        cuts.append(known.round_cut(value, cuts[-1], above))
    return tuple(cuts[1:])


def _deciles(rising: Floats, weights: Floats | None) -> tuple[float, ...]:
    """Values that leave no bin empty. A very common value, or one of few, has a bin to itself."""
    steps = rising[1:] != rising[:-1]
    if np.count_nonzero(steps) < N_BINS:
        return tuple(rising[:-1][steps].tolist())
    if weights is None:
        places: Indices = (_SHARES * len(rising)).astype(np.intp)
    else:
        reached = weights.cumsum()
        places = reached.searchsorted(_SHARES * reached[-1])
    found = rising[places].tolist()
    common = [one for one, other in pairwise([*found, rising[-1]]) if one == other > rising[0]]
    below = rising[rising.searchsorted(common) - 1].tolist() if common else ()
    return tuple(sorted({*found, *below} - {rising[-1]}))


def pooled_profile(
    parts: Sequence[tuple[Profile | None, Schema, float]], schema: Schema
) -> Profile | None:
    """The profile of all the parts' rows. Each has its own schema, and a scale for its weights."""
    whole = [(profile, own, scale) for profile, own, scale in parts if profile is not None]
    if len(whole) < len(parts):
        return None
    attributes = {
        c.name: _pooled([(p.attributes[c.name], own[c.name], s) for p, own, s in whole], c)
        for c in schema.attributes
        if all(c.name in profile.attributes for profile, _, _ in whole)
    }
    column, score = score_column(schema), None
    scores = [(p.score, score_column(own), s) for p, own, s in whole if p.score is not None]
    if sum(own.kind.is_quantity == column.kind.is_quantity for _, own, _ in scores) == len(parts):
        score = replace(_pooled(scores, column), approximate=len(parts) > 1)
    totals = np.array([_total(profile) * scale for profile, _, scale in whole])
    squares = (totals / totals.sum()) ** 2 / [profile.n_cases for profile, _, _ in whole]
    return Profile(float(1 / squares.sum()), attributes, score)


def _total(profile: Profile) -> float:
    first = next(iter(profile.attributes.values()), profile.score)
    return sum(first.weights) if first else profile.n_cases


def _pooled(parts: Sequence[tuple[Distribution, Column, float]], column: Column) -> Distribution:
    """Numbers keep the cuts of the heaviest part."""
    heaviest = max(parts, key=lambda part: sum(part[0].weights) * part[2])[0]
    weights = np.zeros(heaviest.column(column).size + 1)
    for part, own, scale in parts:
        if heaviest.words is not None:
            weights += np.array(part.weights) * scale
        elif heaviest.cuts is None:
            np.add.at(weights, places_in(own, column), np.array(part.weights) * scale)
        else:
            weights += _recut(part, heaviest.cuts) * scale
    if heaviest.words is not None:
        words = tuple(sorted({word for part, _, _ in parts for word in part.words or ()}))
        return Distribution(_kept(weights), approximate=len(parts) > 1, words=words)
    spans = [part.span for part, _, _ in parts if part.span]
    return Distribution(
        _kept(weights),
        heaviest.cuts,
        (min(low for low, _ in spans), max(high for _, high in spans)) if spans else None,
        any(part.approximate or part.cuts != heaviest.cuts for part, _, _ in parts),
        any(part.infinite for part, _, _ in parts),
    )


def _recut(part: Distribution, cuts: tuple[float, ...]) -> Floats:
    """The weights at other cuts, as if each bin's values were evenly spread."""
    if part.cuts == cuts:
        return np.array(part.weights)
    own, (low, high) = part.cuts or (), part.span or (0, 0)
    reached = np.cumsum([0, *part.weights[: len(own) + 1]])
    ends = np.clip([low, *own, high], low, high)
    below = np.interp(cuts, ends, reached, left=0)
    bins = np.maximum(np.diff([0, *below, reached[-1]]), 0)
    return np.array([*bins, *part.weights[len(own) + 1 :]])
