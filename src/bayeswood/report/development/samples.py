"""A model's figures on the training rows, on held-out folds and on later rows, side by side."""

from typing import Any

import numpy as np

from bayeswood.base.numerals import number, percent
from bayeswood.base.phrases import Message
from bayeswood.documents.blocks import Decorated, Field, Paragraph, Records, ResultTable, as_it_is
from bayeswood.evaluation.results import Result, result_facts
from bayeswood.metrics.intervals import wilson_interval
from bayeswood.metrics.performance import performance_facts
from bayeswood.report.validation.document import cohort_fields
from bayeswood.report.validation.view import ValidationView
from bayeswood.validation.review import Review, review_facts

_OF_TWO = ("bad_rate", "predicted_bad_rate", "gini", "gini_interval", "ks")
_OF_MANY = ("accuracy", "accuracy_interval", "mean_roc_auc")
_OF_ANY = ("log_loss", "brier", "calibration_error", "calibration_slope", "calibration_intercept")
_MATERIAL = 1.25  # a ratio of odds: about six points on the usual scale


def samples_table(training: Review, held_out: Result | None, later: Review) -> ResultTable:
    """A row for each figure, and a column for each sample."""
    good = review_facts(training).check.good
    own = training.to_dict()
    samples: dict[str, dict[str, Any]] = {Message("training"): own}
    if held_out is not None:
        is_folded = result_facts(held_out).plan.kind == "folds"
        name = Message("cross-validated") if is_folded else Message("held out")
        samples[name] = _held_out_figures(held_out, good)
    samples[Message("later")] = later.to_dict()
    known = {field.key: field for field in cohort_fields(ValidationView(training))}
    keys = ("n_labelled", *(_OF_MANY if good is None else _OF_TWO), *_OF_ANY)
    fields = [known[key] for key in keys if own.get(key) is not None]
    rows = [
        [
            Decorated(field.heading, remark=field.remark),
            *(
                "" if each.get(field.key) is None else field.form(each[field.key])
                for each in samples.values()
            ),
        ]
        for field in fields
        if field.form
    ]
    lines = [{"sample": name} | each for name, each in samples.items()]
    records = Records([Field("sample", Message("rows"), as_it_is), *fields], lines)
    title = Message("Figures on each sample")
    return ResultTable([Message("figure"), *samples], rows, title, records=records)


def samples_verdict(training: Review, later: Review) -> list[str]:
    """The later rows' figures against the training rows', in sentences."""
    if later.gini_interval is None or training.gini is None:
        if later.accuracy is None:
            return []
        return [
            Message(
                "It is right for {later} of the later rows, and for {training} of its own.",
                later=percent(later.accuracy),
                training=percent(training.accuracy),
            )
        ]
    low, high = map(number, later.gini_interval)
    return [
        Message(
            "Gini is {later} on the later rows (95% interval: {low} to {high}), and {training} on "
            "the training rows.",
            later=number(later.gini),
            low=low,
            high=high,
            training=number(training.gini),
        ),
        Message(
            "There the predicted rate of “{label}” is {predicted}, and the observed rate "
            "{observed}.",
            label=ValidationView(later).bad,
            predicted=percent(later.predicted_bad_rate),
            observed=percent(later.bad_rate),
        ),
    ]


def rate_notice(training: Review, later: Review) -> Paragraph:
    """Empty, unless the observed rate is far from the predicted one, and not by chance."""
    observed, predicted = later.bad_rate, later.predicted_bad_rate
    if observed is None or predicted is None:
        return Paragraph([])
    low, high = wilson_interval(observed, later.n_labelled)
    least, most = wilson_interval(predicted, training.n_labelled)  # it rests on a sample too
    lesser, greater = sorted([observed * (1 - predicted), predicted * (1 - observed)])
    if (low <= most and least <= high) or greater < _MATERIAL * lesser:
        return Paragraph([])
    text = Message(
        "The predicted rate is far from the observed one, as when a sample is balanced or the "
        "population has changed. Recalibrate the model before relying on its probabilities."
    )
    return Paragraph([text], "notice")


def _held_out_figures(result: Result, good: int | None) -> dict[str, Any]:
    """Under the names that a validation gives them."""
    figures = result.to_dict()
    figures["n_labelled"] = figures["n_rows"]
    area, ends = result.mean_roc_auc, result.mean_roc_auc_interval
    if good is None or area is None:
        return figures
    bad, others = performance_facts(result).curve(1 - good)
    return figures | {
        "bad_rate": result.confusion[1 - good].sum() / result.confusion.sum(),
        "predicted_bad_rate": np.average(result.probabilities[:, 1 - good], weights=result.weights),
        "gini": 2 * area - 1,
        "gini_interval": ends and tuple(2 * end - 1 for end in ends),
        "ks": np.abs(bad / bad[-1] - others / others[-1]).max(),
    }
