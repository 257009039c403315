"""A validation speaks of a card in the totals of its page."""

import re

import numpy as np
import pytest
from sklearn import metrics
from support import EXAMPLES

import bayeswood as bw


def score_bins(validation):
    """The label and the two shares of each row of the score's own table."""
    table = validation.report().html.split("<summary>(score)</summary>")[1].split("</table>")[0]
    rows = re.findall(r'"row">(.*?)</th><td>([\d.]+)%</td><td>([\d.]+)%', table)
    return [(label, float(then) / 100, float(now) / 100) for label, then, now in rows]


def test_another_good_class_never_changes_the_totals(card, later):
    scores, found = card.scorecard().score(later), bw.validate(card, later, good="bad")
    assert found.bad_rate == pytest.approx((later["y"] == "good").mean())
    for band in found.bands:
        assert ((band.lowest_score <= scores) & (scores <= band.highest_score)).sum() == band.rows
    for refused in (
        lambda: card.predict_table(later, with_score=True, good="bad"),
        lambda: card.scorecard(good="bad"),
        lambda: bw.validate(card, later, good="bad", cutoff=540),
    ):
        with pytest.raises(bw.BayeswoodError, match="fit it again with good='bad'"):
            refused()


@pytest.mark.parametrize(("name", "cutoff"), [("card", 541), ("card", 530.5), ("tables", 530.5)])
def test_a_cutoff_gives_the_one_matrix_and_has_its_row(name, cutoff, card, earlier, later):
    model = card if name == "card" else bw.fit(earlier, "y", "nb")
    answers = np.where(model.scorecard().score(later) >= cutoff, "good", "bad")
    found = bw.validate(model, later, cutoff=cutoff)
    assert found.confusion.tolist() == metrics.confusion_matrix(later["y"], answers).tolist()
    assert found.accuracy == pytest.approx(metrics.accuracy_score(later["y"], answers))
    assert found.kappa == pytest.approx(metrics.cohen_kappa_score(later["y"], answers))
    recall = metrics.recall_score(later["y"], answers, pos_label="bad")
    assert found.recall["bad"] == pytest.approx(recall)
    (row,) = (each for each in found.cutoffs if each.score == cutoff)
    assert row.accepted == pytest.approx((answers == "good").mean())
    assert str(found).count("true \\ ") == found.report().html.count('class="matrix"') == 1
    assert re.search(rf"^ *{cutoff} ", str(found), re.M)


@pytest.mark.parametrize("good", ["good", "bad"])
def test_the_bins_of_a_cards_score_are_whole_points(good, earlier, later):
    card = bw.fit(earlier, "y", "card", lines=8, good=good)
    bins = score_bins(bw.validate(card, later))
    totals = card.scorecard().score(earlier), card.scorecard().score(later)
    assert len(bins) > 5
    for label, *shares in bins:
        assert re.fullmatch(r"\d+( to \d+| or less| or more)?", label)
        ends = [int(each) for each in re.findall(r"\d+", label)]
        low, high = 0 if "less" in label else ends[0], 9999 if "more" in label else ends[-1]
        expected = [((low <= each) & (each <= high)).mean() for each in totals]
        assert shares == pytest.approx(expected, abs=6e-4)  # they are printed to 0.1%


def test_those_of_another_model_are_probabilities_of_the_bad_class(model, later):
    risks = model.predict_proba(later)[:, model.classes.index("bad")]
    bins = score_bins(bw.validate(model, later))
    assert len(bins) == 10
    for label, _, now in bins:
        low, high = map(float, re.fullmatch(r"(\d\.\d{3}) to (\d\.\d{3})", label).groups())
        assert now == pytest.approx(((low < risks) & (risks <= high)).mean(), abs=0.01)  # rounded


@pytest.mark.parametrize("has_reference", [False, True])
def test_mean_points_add_up_to_the_mean_score(has_reference, card, earlier, later, loans):
    before = loans(500, 5) if has_reference else earlier
    moved = later.assign(income=later["income"] * 2, ratio=later["ratio"].mask(later["w"] == 3))
    scale, reference = {"points_to_double": 30}, before if has_reference else None
    found = bw.validate(card, moved, weight="w", reference=reference, **scale)
    score = card.scorecard(**scale).score
    weights = before["w"] if has_reference else None
    parts = {each.attributes: each for each in found.mean_points}
    means = np.average(score(before), weights=weights), np.average(score(moved), weights=moved["w"])
    assert np.sum([each[1:3] for each in parts.values()], axis=0) == pytest.approx(means)
    assert max(parts, key=lambda names: parts[names].change) == ("income",)
    assert re.search(rf"\(mean score\) +{means[0]:.2f} +{means[1]:.2f}", str(found))


@pytest.mark.parametrize("cutoff", [5, 7.5])
def test_the_cutoffs_of_a_risk_score_are_its_totals(cutoff):
    model = bw.fit(EXAMPLES / "ward.csv", "died", "risk-score", id="patient")
    totals = model.scorecard().score(later := EXAMPLES / "ward-later.csv")
    found = bw.validate(model, later, cutoff=cutoff)
    assert cutoff in [each.score for each in found.cutoffs] and "score below" in str(found)
    for each in found.cutoffs:
        assert each.accepted == pytest.approx((totals < each.score).mean())
