"""The figures by which methods can be judged."""

from dataclasses import dataclass
from typing import Literal

from bayeswood.base.options import option

Metric = Literal["accuracy", "log_loss", "roc_auc"]


@dataclass(frozen=True)
class MetricOptions:
    """What methods are judged by."""

    metric: Metric = option(
        "accuracy",
        "The figure that ranks methods and is tested: accuracy, log_loss or roc_auc. With a rare "
        "class, use one of the last two.",
    )


def merit(metric: Metric, figure: float) -> float:
    """The figure, or a gap in it, such that more is better and equal figures tie."""
    return round(-figure if metric == "log_loss" else figure, 12)
