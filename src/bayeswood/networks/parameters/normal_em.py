"""Missing numbers under a multivariate normal: their expected values, and EM for its moments."""

from collections.abc import Iterator

import numpy as np

from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.work import check_cancelled
from bayeswood.schema.table import Table

_CELLS_PER_BLOCK = 1_000_000
_MOST_STEPS = 1000
_TOLERANCE = 1e-7
_RIDGE = 1e-10  # of a standardised variance, for columns that are exact functions of others


def conditioned(
    deviations: Floats, precision: Floats
) -> Iterator[tuple[Indices, Indices, Floats, Floats]]:
    """Some rows that lack as many cells each: those cells' columns, means and covariances.

    `deviations` from the mean are (rows, columns), with NaN where they are missing.
    """
    missing = np.isnan(deviations)
    lacking = missing.sum(axis=1)
    for count in np.unique(lacking[lacking > 0]).tolist():
        alike = np.flatnonzero(lacking == count)
        step = _CELLS_PER_BLOCK // (count * len(precision)) + 1
        for rows in np.split(alike, range(step, len(alike), step)):
            check_cancelled()
            columns = np.nonzero(missing[rows])[1].reshape(-1, count)
            spread = _inverse(precision[columns[:, :, None], columns[:, None, :]])
            known = np.where(missing[rows], 0, deviations[rows])
            pull = np.einsum("rmc,rc->rm", precision[columns], known)
            yield rows, columns, -np.einsum("rmn,rn->rm", spread, pull), spread


def _inverse(matrices: Floats) -> Floats:
    return np.asarray(np.linalg.inv(matrices), np.float64)


def equivalent_rows(table: Table) -> Table:
    """A few complete rows with the means and covariances that EM finds for the table.

    They weigh as much as the rows in which the least often known pair of columns is known, so a
    score or a test never takes a correlation for surer than it is.
    """
    names = table.schema.names
    values = np.array([table.numbers(name) for name in names]).T
    known = (~np.isnan(values)).astype(np.float64)
    together = np.einsum("ri,rj->ij", known * table.weights[:, None], known)
    if not together.all():
        a, b = (names[place] for place in np.argwhere(together == 0)[0])
        raise BayeswoodError(
            "No row has both {a!r} and {b!r}, so a Gaussian network cannot relate them. Leave one "
            "out, or fill it in.",
            a=a,
            b=b,
        )
    low, high = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
    centres, units = low / 2 + high / 2, high / 2 - low / 2  # so that no square overflows
    values = (values - centres) / np.where(units > 0, units, 1)
    shifts, sds = np.nanmean(values, axis=0), np.nanstd(values, axis=0)
    standard = (values - shifts) / np.where(sds > 0, sds, 1)
    mean, covariance = _moments(standard, table.weights / table.weights.sum())
    arms = np.linalg.cholesky(covariance).T * len(names) ** 0.5
    points = centres + units * (shifts + sds * (mean + np.concatenate([arms, -arms])))
    weights = np.full(len(points), together.min() / len(points))
    return Table(table.schema, dict(zip(names, points.T, strict=True)), weights)


def _moments(values: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """The mean and covariance of greatest likelihood."""
    mean, covariance = np.zeros(values.shape[1]), np.eye(values.shape[1])
    for _ in range(_MOST_STEPS):
        deviations, better = values - mean, _RIDGE * np.eye(len(mean))
        for rows, columns, means, spread in conditioned(values - mean, _inverse(covariance)):
            deviations[rows[:, None], columns] = means
            cells = (columns[:, :, None], columns[:, None, :])
            np.add.at(better, cells, spread * shares[rows, None, None])
        # einsum adds in one order on any number of threads, which a matrix product does not.
        shift = np.einsum("rc,r->c", deviations, shares)
        deviations -= shift
        better += np.einsum("ri,rj->ij", deviations * shares[:, None], deviations)
        change = max(abs(shift).max(), abs(better - covariance).max())
        mean, covariance = mean + shift, (better + better.T) / 2
        if change < _TOLERANCE:
            break
    return mean, covariance
