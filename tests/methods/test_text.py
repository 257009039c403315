"""Every method on a table with a text column."""

import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.naive_bayes import MultinomialNB

import bayeswood as bw
from bayeswood import methods, network
from bayeswood.kernels.word_tables import dual_sweep

pytestmark = pytest.mark.filterwarnings("ignore")

COMMON = [
    f"palabra{letter}".replace("palabra", stem)
    for stem in ("la", "co", "mi")
    for letter in "bcdfglmnprs"
]
TOPICS = {
    "billing": ["factura", "cobro", "pagué"],
    "access": ["clave", "acceso", "sesión"],
    "post": ["envío", "paquete", "tarde"],
}


def tickets(n_rows, seed=0, teams=("billing", "access"), telling=0.7):
    """The text and the amount each tell part of the team."""
    random = np.random.default_rng(seed)
    codes = random.integers(len(teams), size=n_rows)

    def text(code):
        topic = teams[code if random.random() < telling else random.integers(len(teams))]
        return " ".join(
            random.permutation([*random.choice(COMMON, 5), random.choice(TOPICS[topic])])
        )

    amounts = (1.5 * codes + random.normal(size=n_rows)).round(2)
    return pd.DataFrame(
        {"subject": list(map(text, codes)), "amount": amounts, "team": np.array(teams)[codes]}
    )


def loss(model, rows):
    return log_loss(rows.team, model.predict_proba(rows), labels=model.classes)


def words_table(model, folder):
    model.save(folder / "model.json")
    (terms,) = json.loads((folder / "model.json").read_bytes())["model"]["predictor"]["members"]
    return next(term for term in terms if term["kind"] == "words")


def test_nb_is_multinomial_naive_bayes_on_sets_of_words_and_pairs():
    rows, later = (tickets(300, seed, tuple(TOPICS)).drop(columns="amount") for seed in (0, 1))
    vectoriser = CountVectorizer(ngram_range=(1, 2), binary=True, min_df=3)
    peer = MultinomialNB(alpha=0.5).fit(vectoriser.fit_transform(rows.subject), rows.team)
    model = bw.fit(rows, "team", "nb", prior="empirical")
    assert_allclose(
        model.predict_proba(later), peer.predict_proba(vectoriser.transform(later.subject))
    )


@pytest.mark.parametrize("method", methods.NAMES)
def test_every_method_learns_from_words_and_keeps_no_rare_one(method, tmp_path):
    rows, later = tickets(300, telling=0.9).drop(columns="amount"), tickets(60, 1, telling=0.9)
    rows.loc[:1, "subject"] += " zacarías"
    rows.loc[5:20, "subject"] = later.loc[0, "subject"] = None
    model = bw.fit(rows, "team", method)
    probabilities = model.predict_proba(later)
    assert model.attributes == ["subject"]
    assert (model.predict(later) == later.team).mean() > 0.8
    assert_allclose(pickle.loads(pickle.dumps(model)).predict_proba(later), probabilities)
    for row in range(3):
        one = model.predict_one(later.iloc[row].to_dict())
        assert_allclose(list(one.values()), probabilities[row])
    model.save(tmp_path / "model.json")
    assert "zacar" not in (tmp_path / "model.json").read_text(encoding="utf-8")
    assert any(word in str(model) for word in (*TOPICS["billing"], *TOPICS["access"]))
    with pytest.raises(bw.BayeswoodError, match="'subject'"):
        model.export("onnx")


@pytest.mark.parametrize("method", ["nb", "tan"])
def test_batches_count_as_memory_does(method, tmp_path):
    rows = tickets(4000).drop(columns="amount")
    rows.to_csv(tmp_path / "rows.csv", index=False)
    streamed = bw.fit(tmp_path / "rows.csv", "team", method, memory="100KB")
    assert streamed.to_dict()["sample_size"] < len(rows)
    answers = streamed.predict_proba(tmp_path / "rows.csv", memory="100KB")
    assert_allclose(answers, streamed.predict_proba(rows))
    if method == "nb":
        assert_allclose(answers, bw.fit(rows, "team", "nb").predict_proba(rows))


def test_dask_counts_as_memory_does():
    import dask.dataframe as dd

    rows = tickets(600).drop(columns="amount")
    model = bw.fit(dd.from_pandas(rows, npartitions=3), "team", "nb")
    assert_allclose(model.predict_proba(rows), bw.fit(rows, "team", "nb").predict_proba(rows))


def test_update_and_merge_add_counts_words_and_classes(tmp_path):
    parts = [tickets(100, 0), tickets(100, 1, ("post", "billing"))]
    first, second = (pd.concat([part.drop(columns="amount")] * 3) for part in parts)
    model = bw.fit(first, "team", "nb", text="subject")
    expected = words_table(
        bw.fit(pd.concat([first, second]), "team", "nb", text="subject"), tmp_path
    )
    for added in (model.update(second), bw.merge(model, bw.fit(second, like=model))):
        assert words_table(added, tmp_path) == expected


def test_a_weight_is_so_many_rows_and_a_survey_weight_is_one(tmp_path):
    rows = tickets(100).drop(columns="amount").assign(n=np.arange(100) % 3 + 1)
    rows.loc[2, "subject"] = "zacarías"
    copied = bw.fit(rows.loc[rows.index.repeat(rows.n)], "team", "nb", ignore="n", text="subject")
    weighted = words_table(bw.fit(rows, "team", "nb", weight="n"), tmp_path)
    assert weighted == words_table(copied, tmp_path)
    assert "zacarías" in weighted["words"]
    assert (
        "zacarías"
        not in words_table(bw.fit(rows, "team", "nb", survey_weight="n"), tmp_path)["words"]
    )


def test_words_are_chosen_inside_each_fold():
    result = bw.evaluate(tickets(200, telling=0).drop(columns="amount"), "team", "nb", folds=3)
    assert result.accuracy < 0.6


def test_describe_says_what_is_text_and_roles_overrule_it():
    rows = tickets(300)
    column = bw.describe(rows, "team").to_dict()["columns"][0]
    assert column["type"] == "text"
    assert set(column["words"]) == {*TOPICS["billing"], *TOPICS["access"]}
    assert bw.describe(rows, nominal="subject").to_dict()["columns"][0]["type"] == "nominal"
    assert bw.describe(rows[:5], text="subject").to_dict()["columns"][0]["type"] == "text"
    with pytest.raises(bw.BayeswoodError, match="both text and"):
        bw.describe(rows, text="subject", nominal="subject")


def test_a_network_leaves_text_out():
    assert set(network.learn(tickets(100)).nodes) == {"amount", "team"}


@pytest.mark.parametrize(
    "damage", [{"words": ["a b c"]}, {"shares": {"shape": [1], "values": [1]}}]
)
def test_a_damaged_table_of_words_is_refused(damage, tmp_path):
    words_table(bw.fit(tickets(100), "team", "nb"), tmp_path)
    file = json.loads((tmp_path / "model.json").read_bytes())
    (table,) = (t for t in file["model"]["predictor"]["members"][0] if t["kind"] == "words")
    table |= {k: v + table[k][1:] if k == "words" else v for k, v in damage.items()}
    (tmp_path / "model.json").write_text(json.dumps(file))
    with pytest.raises(bw.BayeswoodError, match="damaged"):
        bw.load(tmp_path / "model.json")


WEIGHING = ["refined-nb", "logistic"]


@pytest.mark.parametrize("method", WEIGHING)
@pytest.mark.parametrize("teams", [("billing", "access"), tuple(TOPICS)])
def test_text_and_a_number_do_better_than_either(method, teams):
    rows, later = tickets(600, 0, teams), tickets(1500, 1, teams)
    both, *alone = (bw.fit(rows, "team", method, ignore=n) for n in ((), "subject", "amount"))
    assert loss(both, later) < min(loss(each, later) for each in alone) - 0.05
    assert "strongest words" in str(both)


@pytest.mark.parametrize("method", WEIGHING)
def test_a_text_of_noise_is_left_out(method):
    rows = tickets(600, telling=0)
    model, plain = bw.fit(rows, "team", method), bw.fit(rows, "team", method, ignore="subject")
    assert model.dropped == ["subject"]
    assert_allclose(model.predict_proba(rows), plain.predict_proba(rows), atol=1e-6)


@pytest.mark.parametrize("method", WEIGHING)
def test_a_missing_text_gets_the_rate_of_such_rows(method):
    rows = tickets(900).drop(columns="amount")
    rows.loc[(rows.index < 300) & ((rows.team == "access") | (rows.index % 4 == 0)), "subject"] = ""
    rate = (rows.team[rows.subject == ""] == "access").mean()
    assert bw.fit(rows, "team", method).predict_one({})["access"] == pytest.approx(rate, abs=0.04)


@pytest.mark.parametrize("method", WEIGHING)
def test_word_weights_depend_on_neither_order_nor_threads(method):
    rows = tickets(500)
    one, other = bw.fit(rows, "team", method, threads=1), bw.fit(rows[::-1], "team", method)
    assert_allclose(one.predict_proba(rows), other.predict_proba(rows), atol=1e-4)


def test_the_regression_on_words_is_scikit_learns():
    random = np.random.default_rng(0)
    has, labels = random.random((80, 12)) < 0.3, random.integers(3, size=80, dtype=np.int32)
    variances, costs = random.uniform(0.5, 9, (13, 3)), random.uniform(0.2, 2, 80)
    sets = np.append(0, has.sum(axis=1).cumsum()), np.nonzero(has)[1].astype(np.int32)
    errors, table = np.zeros((80, 3)), np.zeros((13, 3))
    for _ in range(300):
        dual_sweep(*sets, random.permutation(80), labels, costs, variances, errors, table)
    for code, scales in enumerate(np.sqrt(variances.T)):
        peer = LogisticRegression(fit_intercept=False, tol=1e-9, max_iter=1000)
        peer.fit(np.c_[has, np.ones(80)] * scales, labels == code, costs)
        # The kernel solves each row's step to 0.01 in log odds.
        assert_allclose(table[:, code], peer.coef_[0] * scales, atol=0.02)


@pytest.mark.parametrize("teams", [("billing", "access"), tuple(TOPICS)])
def test_a_cards_lines_of_words_add_up_by_hand(teams):
    rows = tickets(600, 0, teams, telling=0.8).drop(columns="amount")
    rows.loc[(rows.team == "access") & (rows.index < 90), "subject"] = None
    card = bw.fit(rows, "team", "card", lines=4)
    has_words = 'subject has any of: .*|subject has ".*"'
    for subject, working in zip(rows.subject[:60], card.explain(rows[:60]), strict=True):
        lines = working.terms[1:]
        assert 0 < len(lines) <= 4 and any(re.fullmatch(has_words, x.name) for x in lines)
        for line in lines:
            if line.name == "subject is missing":
                assert line.times == pd.isna(subject)
            else:
                assert re.fullmatch(has_words, line.name)
                words = re.sub('subject has (any of: )?|"', "", line.name).split(", ")
                assert line.times == any(f" {word} " in f" {subject} " for word in words)
    assert loss(card, tickets(600, 1, teams, telling=0.8)) < 0.6 * np.log(len(teams))


def test_what_needs_numbers_or_tables_refuses_a_text_by_name():
    rows = tickets(100)
    with pytest.raises(bw.BayeswoodError, match="'subject' is not numeric"):
        bw.fit(rows, "team", "nb", cuts={"subject": [1]})
    with pytest.raises(bw.BayeswoodError, match="'subject' need a penalty"):
        bw.fit(rows, "team", "logistic", ridge=0)
    with pytest.raises(bw.BayeswoodError, match="'subject' are too many"):
        bw.fit(rows, "team", "nb").scorecard()
