"""`fit(test=...)`, and the candidates of a card."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score, roc_curve
from support import EXAMPLES, run

import bayeswood as bw

LOANS, LATER = (pd.read_csv(EXAMPLES / name)[:400] for name in ("loans.csv", "loans-2024.csv"))
OPTIONS = {"id": "loan", "lines": 4, "max_conditions": 1}
ORDER = ["data", "candidates", "the-card", "samples", "quality", "bands", "cutoffs", "groups"]
ORDER += ["stability", "repeat"]


def sections(html):
    return re.findall(r'<section id="([\w-]+)"', html)


def figure(html, name):
    row = re.search(rf'"row">{name}</th>(.*?)</tr>', html.split('id="samples"')[1])[1]
    return [float(each) for each in re.findall(r"<td>([\d.]+)", row)]


@pytest.fixture(scope="module")
def card():
    return bw.fit(LOANS, "status", "card", test=LATER, **OPTIONS)


def test_the_document_has_each_sample_side_by_side(card):
    html = card.report().html
    assert sections(html) == ORDER
    held_out = bw.evaluate(LOANS, "status", "card", **OPTIONS).probabilities
    chances = card.predict_proba(LOANS), held_out, card.predict_proba(LATER)
    samples = zip((LOANS, LOANS, LATER), chances, strict=True)
    pairs = [(rows["status"] == "bad", own[:, 0]) for rows, own in samples]
    ginis = [2 * roc_auc_score(*pair) - 1 for pair in pairs]
    gaps = [np.subtract(*roc_curve(*pair)[1::-1]).max() for pair in pairs]
    assert figure(html, "Gini") == pytest.approx(ginis, abs=6e-4)
    assert figure(html, "KS") == pytest.approx(gaps, abs=6e-4)
    assert "By region" in html and "Mean points" in html
    spanish = card.report(lang="es").html
    assert sections(spanish) == ORDER and "Validación cruzada" in spanish


def test_the_test_table_is_not_learnt_from(card, tmp_path):
    card.save(tmp_path / "tested.json")
    bw.fit(LOANS, "status", "card", **OPTIONS).save(tmp_path / "plain.json")
    assert (tmp_path / "tested.json").read_bytes() == (tmp_path / "plain.json").read_bytes()
    assert card.validation.to_dict() == bw.validate(card, LATER).to_dict()


def test_an_edited_card_has_its_edits_and_no_folds(card, tmp_path):
    (tmp_path / "card.xlsx").write_bytes(card.export("xlsx"))
    again = bw.fit(LOANS[:350], edits=tmp_path / "card.xlsx", test=LATER, by="home", cutoff=540)
    html = again.report().html
    assert sections(html) == [*ORDER[:3], "edits", *ORDER[3:]]
    assert len(figure(html, "Gini")) == 2 and "By home" in html and "not at hand" not in html


def test_a_balanced_sample_is_told_to_recalibrate_and_its_codes_are_no_warning():
    sample, later = (pd.read_csv(EXAMPLES / f"bureau-{name}.csv") for name in ("sample", "2024"))
    options = {"id": "loan", "special": {"card_use": [-9, -8], "late_payments": [-9]}}
    html = bw.fit(sample, "status", "nb", test=later, **options).report().html
    assert "Recalibrate the model" in html and "looks like a code" not in html
    html = bw.fit(later[:1000], "status", "nb", test=later[1000:], **options).report().html
    assert "Recalibrate the model" not in html


def test_any_method_and_any_number_of_classes():
    wine = pd.read_csv(EXAMPLES / "wine.csv")
    tree = bw.fit(wine[::2], "class", "c45", test=wine[1::2])
    html = tree.report().html
    right = (tree.predict(wine[1::2]) == wine["class"][1::2]).mean()
    assert figure(html, "accuracy")[2] == pytest.approx(100 * right, abs=0.06)
    assert "tree" in sections(html) and "No groups were compared" in html


def test_the_command_prints_the_figures_and_its_report_repeats_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    LOANS.to_csv("loans.csv", index=False)
    LATER.drop(columns="region").to_csv("later.csv", index=False)
    words = [
        "-t",
        "status",
        "--id",
        "loan",
        "-m",
        "nb",
        "--ignore",
        "region",
        "--test",
        "later.csv",
    ]
    printed = run("fit", "loans.csv", *words, "-o", "model.json").stdout
    assert re.search(r"figure +training +later", printed)
    piped = run("fit", "-", *words, "--json", input=LOANS.to_csv(index=False)).stdout
    assert json.loads(piped)["validation"]["gini"] == bw.validate("model.json", "later.csv").gini
    run("fit", "loans.csv", *words, "--cutoff", 540, "--report", "out.html")
    html = (tmp_path / "out.html").read_text("utf-8")
    (tmp_path / "out.html").unlink()
    run(*shlex.split(re.search(r'"shell">bayeswood (.*?)</pre>', html)[1]), "--report", "out.html")
    assert (tmp_path / "out.html").read_text("utf-8") == html
    assert "--test" in run("fit", "loans.csv", "-t", "status", "--by", "home").stderr


def test_every_candidate_has_its_bins_and_weight_of_evidence(card, tmp_path):
    card.save(tmp_path / "card.json")
    scorecard = bw.load(tmp_path / "card.json").scorecard()
    found = {each["attribute"]: each for each in scorecard.to_dict()["characteristics"]}
    assert list(found) == list(LOANS.columns[1:-1])
    assert [name for name in found if found[name]["left_out"]] == card.dropped
    for name, each in found.items():
        values = LOANS[name]
        if pd.api.types.is_numeric_dtype(values):
            tops = [re.search(r"up to (\S+)", own["range"]) for own in each["ranges"]]
            cuts = [-np.inf, *(float(top[1].replace(",", "")) for top in tops if top), np.inf]
            values = pd.cut(values, cuts, labels=False).fillna(99)
        counts = pd.crosstab(values, LOANS["status"]).to_numpy()
        assert [own["counts"] for own in each["ranges"]] == counts.tolist()
        bad, good = ((counts + 0.5 * (counts == 0).any(axis=1)[:, None]) / counts.sum(axis=0)).T
        woe = np.log(good / bad)
        assert [own["weight_of_evidence"] for own in each["ranges"]] == pytest.approx(woe)
        assert f"{name}: IV {(good - bad) @ woe:.4f}" in str(scorecard)


@pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
@pytest.mark.parametrize("n_rows", [45, 300])
def test_a_candidate_says_why_it_was_left_out_and_names_nobody(n_rows, tmp_path):
    rows = LOANS[:n_rows][["card_use", "status"]].assign(
        name=[f"Person {n}" for n in range(n_rows)],
        wealth=np.random.default_rng(0).normal(5e4, 1e4, n_rows).round(3),
        branch="main",
    )
    model = bw.fit(rows, "status", "card")
    model.save(tmp_path / "card.json")
    saved = (tmp_path / "card.json").read_text("utf-8")
    assert "Person" not in saved and not any(repr(each) in saved for each in rows["wealth"])
    why = {c["attribute"]: c["left_out"] for c in model.scorecard().to_dict()["characteristics"]}
    assert "identifier" in why["name"] and "one value" in why["branch"]


def test_the_words_of_a_text_are_candidates_and_a_flag_has_its_two_values():
    is_bad, rng = LOANS["status"] == "bad", np.random.default_rng(0)
    is_told = is_bad & (rng.random(len(LOANS)) < 0.6)
    rows = LOANS[["status"]].assign(
        note=np.where(is_told, "bill unpaid", "bill sent"),
        memo=rng.choice(["called twice", "called once"], len(LOANS)),
        phone=rng.integers(0, 2, len(LOANS)),
    )
    scorecard = bw.fit(rows, "status", "card", text=["note", "memo"], lines=1).scorecard()
    word, phone = scorecard.to_dict()["characteristics"]
    assert [is_told.sum(), 0] in [each["counts"] for each in word["ranges"]]
    assert [each["range"] for each in phone["ranges"]] == ["0", "1"]
    assert "Not used by the model: memo." in str(scorecard)
