"""What a logistic regression adds to tables: a straight line in a number, and standard errors."""

from collections.abc import Sequence

import numpy as np

from bayeswood.base.arrays import Adder, Floats
from bayeswood.base.options import AtLeastZero, Names
from bayeswood.models.factors.density import check_unbinned
from bayeswood.models.factors.factor import Factor
from bayeswood.schema.columns import Saved, Schema

FARTHEST = 1e100


class Linear(Saved, frozen=True, eq=False, tag_field="kind", tag="linear"):
    """Each class scores its one of the `slopes` times x - `mean`, or its one of `if_missing`.

    x is first held from `low` to `high`. `scope` is the attribute and the class. `deviation` and
    `missing_share` describe the training rows, and take no part in a score.
    """

    scope: Names
    slopes: Floats
    if_missing: Floats
    mean: float
    deviation: float
    missing_share: float = 0.0
    low: float = -FARTHEST
    high: float = FARTHEST

    @property
    def attributes(self) -> Names:
        return self.scope[:-1]

    @property
    def given(self) -> None:
        """It is a score, and no probability."""

    def check(self, schema: Schema) -> None:
        check_unbinned(schema, self.scope, self.slopes[None])
        sizes = np.abs([*self.slopes, *self.if_missing, self.mean, self.low, self.high])
        if not (
            self.slopes.shape == self.if_missing.shape
            and (sizes <= FARTHEST).all()
            and self.low <= self.high
            and 0 <= self.deviation <= FARTHEST
            and 0 <= self.missing_share <= 1
        ):
            raise ValueError(f"the straight line over {self.scope} is not valid")

    @classmethod
    def scorer(cls, schema: Schema, terms: Sequence["Linear"], scale: None) -> Adder:
        places = [schema.places[term.scope[0]] for term in terms]

        def add(cells: Floats, scores: Floats) -> None:
            for term, place in zip(terms, places, strict=True):
                scores += term.log_values(cells[place])

        return add

    def describe(self, schema: Schema) -> str:
        return self.scope[0]

    def explain(self, schema: Schema, cells: Floats) -> tuple[int, ...]:
        return ()

    def log_values(self, values: Floats) -> Floats:
        """The score of each value, shape (values, classes)."""
        scores = (values.clip(self.low, self.high) - self.mean)[:, None] * self.slopes
        scores[np.isnan(values)] = self.if_missing
        return scores

    def typical(self, points: int = 41) -> tuple[Floats, Floats]:
        """Rising values about the mean, and their shares under a normal curve, for each class."""
        z = np.linspace(-3, 3, points)
        shares = np.exp(-(z**2) / 2)[:, None].repeat(len(self.slopes), axis=1)
        return self.mean + z * self.deviation, shares / shares.sum(axis=0)


class Regression(Saved, frozen=True, eq=False):
    """How a logistic regression's terms are read as odds ratios, against the `reference` class.

    With no `ridge`, each term in turn has standard `errors`, shape (entries, classes). A table's
    are for each entry less that of its first level with rows; a line's for its slope, and for a
    missing value; the base score's for the log odds at those levels, with every number at 0.
    """

    ridge: float
    reference: AtLeastZero
    errors: tuple[Floats, ...] = ()

    def check(self, members: Sequence[Sequence[object]], n_classes: int) -> None:
        """Refuse one that does not suit the terms."""
        sizes = (t.log_table.size if isinstance(t, Factor) else 2 * n_classes for t in members[0])
        shapes = [(size // n_classes, n_classes) for size in sizes]
        if (
            len(members) > 1
            or self.reference >= n_classes
            or [each.shape for each in self.errors] not in ([], shapes)
        ):
            raise ValueError("the regression does not suit the model's terms")
