"""What every kind of model offers, and the prediction that is built on it."""

import numpy as np

from bayeswood.base.arrays import Floats, Indices, row_maxima
from bayeswood.base.messages import warn
from bayeswood.base.phrases import Message, counted
from bayeswood.base.work import parallel_map, progress
from bayeswood.schema.columns import Saved, Schema
from bayeswood.schema.table import Table

_CELLS_PER_BLOCK = 200_000  # small enough to stay in the processor's cache
TIE = 1e-9


class Predictor(Saved, frozen=True, eq=False, tag_field="kind"):
    """A fitted model. Its schema has just the attributes that it uses, and the target."""

    schema: Schema

    def score(self, cells: Floats, out: Floats) -> int:
        """Fill `out`, zeros of shape (rows, classes), with the probabilities for `Table.cells`.

        Returns the number of rows that were impossible under every class.
        """
        raise NotImplementedError

    def probabilities(self, table: Table) -> Floats:
        """Shape (rows, classes). The table must have this model's levels; its cuts are ignored."""
        result, impossible = self.scored(table)
        warn_of_impossible(impossible)
        return result

    def scored(self, table: Table) -> tuple[Floats, int]:
        """The `probabilities`, and the number of rows that every class rules out."""
        table = table.under(Schema(self.schema.attributes))
        result = np.zeros((len(table), len(self.schema.classes)))
        width = len(self.schema.attributes) + len(self.schema.classes)
        step = max(256, _CELLS_PER_BLOCK // width)

        def score_block(start: int) -> int:
            rows = slice(start, start + step)
            impossible = self.score(table.cells(rows), result[rows])
            advance(len(result[rows]))
            return impossible

        with progress(Message("Predicting"), len(table)) as advance:
            starts = range(0, len(table), step)
            return result, sum(parallel_map(score_block, starts, len(table) * width))


def warn_of_impossible(n_rows: int) -> None:
    """Say that rows were given the prior."""
    if n_rows:
        warn(
            "The prior was given to {rows} that every class rules out. Fit with an alpha above 0 "
            "to avoid that.",
            rows=counted(n_rows, "row", "rows"),
        )


def most_probable(probabilities: Floats) -> Indices:
    """The class of each row: the first that is within `TIE` of the top probability."""
    if probabilities.shape[1] == 2:  # NumPy is slow along so short an axis
        return (probabilities[:, 0] < probabilities[:, 1] - TIE).astype(np.intp)
    return (probabilities >= row_maxima(probabilities)[:, None] - TIE).argmax(axis=1)
