"""How much of a figure may be noise: intervals, p-values and effective sizes."""

import math

Z_95 = 1.959963984540054  # a standard normal is within this of zero 95% of the time
SIGNIFICANCE = 0.05


def ratio(top: float, bottom: float) -> float | None:
    return float(top / bottom) if bottom else None


def kish_size(weight: float, squared_weights: float) -> float:
    """How many independent cases rows with survey weights are worth (Kish, 1965)."""
    return float(weight * (weight / squared_weights))


def wilson_interval(share: float, size: float) -> tuple[float, float]:
    """Wilson's (1927) 95% interval for a share of `size` independent cases."""
    pull = Z_95**2 / size
    middle = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(min(middle - half, share), 0.0), min(max(middle + half, share), 1.0)


def two_sided(gap: float, variance: float, degrees_of_freedom: float = math.inf) -> float:
    """The chance of so large a gap by noise, under Student's t or else the normal curve."""
    if abs(gap) < 1e-14 or not variance:
        return float(abs(gap) < 1e-14)
    if degrees_of_freedom == math.inf:
        return math.erfc(abs(gap) / math.sqrt(2 * variance))
    from scipy.special import stdtr

    return 2 * float(stdtr(degrees_of_freedom, -abs(gap) / math.sqrt(variance)))
