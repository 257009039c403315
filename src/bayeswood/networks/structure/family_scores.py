"""What a search knows of the rows: the score of any node with any parents."""

from bayeswood.base.messages import BayeswoodError
from bayeswood.kernels.count_scores import CountScores
from bayeswood.kernels.families import Rows
from bayeswood.kernels.gaussian_scores import GaussianScores
from bayeswood.networks.gaussian import Covariance
from bayeswood.networks.rows import CodedRows, Unusual
from bayeswood.stats.scores import Score


def count_scores(rows: CodedRows, score: Score, unusual: Unusual | None = None) -> CountScores:
    """The scores of complete, coded rows. Resamples, which differ in weights, share `unusual`."""
    ordered, order, lists = unusual or rows.unusual()
    total = float(rows.weights.sum())
    counted = Rows(ordered.codes, ordered.sizes, rows.weights[order])
    return CountScores(counted, lists, total, score.price(total), score.pseudo_counts)


def gaussian_scores(moments: Covariance, score: Score) -> GaussianScores:
    """The scores of numeric rows."""
    if score.is_bayesian:
        raise BayeswoodError(
            "The score {score!r} is for nodes with states. For a Gaussian network choose bic, "
            "aic or loglik.",
            score=score.score,
        )
    total = moments.total_weight
    return GaussianScores(moments.correlations, moments.sds, total, score.price(total))
