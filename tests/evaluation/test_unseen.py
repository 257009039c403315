"""What counts as unseen: people, copies, counts, and test tables that hold training rows."""

import numpy as np
import pandas as pd
import pytest
from support import EXAMPLES, run

import bayeswood as bw
from bayeswood.evaluation.folds import drawn_parts
from bayeswood.methods import NAMES

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
PROTOCOLS = [{"folds": 3}, {"folds": 2, "repeats": 2}, {"split": 50}, {"leave_one_out": True}]


def people(n=90, seed=0, nominal=False):
    """Each has a class by the toss of a coin."""
    random = np.random.default_rng(seed)
    if nominal:
        frame = pd.DataFrame(random.choice(list("pqrs"), (n, 5)), columns=list("abcde"))
    else:
        frame = pd.DataFrame(random.normal(size=(n, 3)).round(3), columns=list("abc"))
    return frame.assign(y=random.choice(["no", "yes"], n))


def repeated(frame, times=6):
    """With the column `who`, in a shuffled order."""
    rows = frame.loc[frame.index.repeat(times)].reset_index(names="who")
    return rows.sample(frac=1, random_state=0, ignore_index=True)


def as_visits(frame):
    rows = repeated(frame)
    return rows.assign(pulse=np.arange(len(rows)) * 7 % 41), {"id": "who"}, rows.who


def as_copies(frame):
    rows = repeated(frame)
    return rows.drop(columns="who"), {}, rows.who


def as_weights(frame):
    return frame.assign(n=6), {"weight": "n"}, frame.index.to_series()


def as_both(frame):
    """Everyone was entered again under another id."""
    rows, _, who = as_visits(frame)
    again = pd.concat([rows, rows.assign(who=rows.who + len(frame))], ignore_index=True)
    return again, {"id": "who"}, pd.concat([who, who], ignore_index=True)


WAYS = [as_visits, as_copies, as_weights, as_both]


def assert_together(result, who, repeats=1):
    assert pd.Series(result.folds).groupby(who.to_numpy()[result.rows]).nunique().max() <= repeats


@pytest.mark.parametrize("way", [as_visits, as_copies, as_weights])
def test_no_method_beats_chance_on_classes_drawn_for_each_person(way):
    rows, options, _ = way(people())
    for method, result in bw.compare(rows, "y", NAMES, folds=3, **options).items():
        assert result.accuracy < 0.66, method  # three standard errors for 90 people


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("nominal", [False, True])
@pytest.mark.parametrize("way", WAYS)
def test_no_protocol_tests_a_person_on_their_own_rows(way, nominal, protocol):
    rows, options, who = way(people(nominal=nominal))
    result = bw.evaluate(rows, "y", "c45", **options, **protocol)
    assert_together(result, who, protocol.get("repeats", 1))
    assert result.accuracy < 0.72  # three standard errors for the 45 people of a split
    heading = str(result).splitlines()[0]
    assert ("grouped by who" in heading) == ("id" in options)
    assert ("copies kept together" in heading) == (way is not as_visits)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("place", ["disk", "dask"])
def test_rows_in_batches_stay_together_too(way, place, tmp_path):
    rows, options, who = way(people(1200))
    rows.to_csv(data := tmp_path / "rows.csv", index=False)
    if place == "dask":
        data = pytest.importorskip("dask.dataframe").from_pandas(rows, npartitions=3)
    result = bw.evaluate(data, "y", "nb", bins=400, folds=2, memory=1, **options)
    assert len(result.rows) < len(rows)
    assert_together(result, who)
    assert result.accuracy < 0.55


def test_an_id_that_never_repeats_changes_nothing():
    rows = people()
    plain = bw.evaluate(rows, "y", "nb")
    for ids in (range(90), [*["NA", "", " "] * 10, *map(str, range(60))], ["same"] * 90):
        result = bw.evaluate(rows.assign(who=ids), "y", "nb", id="who")
        assert (str(result), result.folds.tolist()) == (str(plain), plain.folds.tolist())


@pytest.mark.parametrize("ids", [["who", "visit"], ["visit", "who"], ["row", "who"]])
def test_the_number_of_a_visit_joins_nobody(ids):
    rows = repeated(people(12), 40).assign(pulse=range(480), row=range(480))
    rows["visit"] = rows.groupby("who").cumcount()
    others = list({"row", "visit"} - {*ids})
    result = bw.evaluate(rows, "y", "nb", id=ids, ignore=others)
    assert result.to_dict()["grouped_by"] == ["who"]
    assert_together(result, rows.who)


def test_a_chain_of_ids_is_one_group():
    rows = people(120).assign(home=np.arange(120) // 2, phone=np.arange(120) // 6 * 9)
    rows["phone"] += np.tile([0, 1, 1, 2, 2, 3], 20)
    result = bw.evaluate(rows, "y", "nb", id=["home", "phone"], leave_one_out=True)
    assert result.folds.tolist() == (np.arange(120) // 6).tolist()


def test_the_users_choice_wins():
    rows = repeated(people()).assign(town=np.arange(540) % 4)
    by_town = bw.evaluate(rows, "y", "nb", id="who", group="town", leave_one_out=True)
    assert by_town.folds.tolist() == rows.town.tolist()
    apart = bw.evaluate(rows, "y", "nb", ignore=["who", "town"], group_copies=False)
    distinct = bw.evaluate(rows.assign(a=range(540)), "y", "nb", ignore=["who", "town"])
    assert apart.folds.tolist() == distinct.folds.tolist()


def test_a_report_and_a_study_keep_people_together(tmp_path):
    as_visits(people(4))[0].to_csv(path := tmp_path / "visits.csv", index=False)
    run("fit", path, "-t", "y", "-m", "nb", "--id", "who", "--report", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "4-fold" in page and "Rows with the same who were kept together." in page
    assert "visits, grouped by who." in str(bw.study([path], "y", ["nb"], id="who"))


def cells(times=1):
    rows = [
        (shift, line, y, times * (40 if (y == "fail") == (shift == "night") else 10))
        for shift in ("day", "night")
        for line in "abc"
        for y in ("pass", "fail")
    ]
    return pd.DataFrame(rows, columns=["shift", "line", "y", "n"])


def expanded(counts):
    return counts.loc[counts.index.repeat(counts.n)].drop(columns="n")


def with_strays():
    """Common cells, and rare rows that were copied."""
    common = pd.DataFrame({"a": [0, 0, 1, 1], "b": 0, "c": 0, "y": ["no", "yes"] * 2})
    return pd.concat([common.assign(n=[90, 30, 30, 90]), people(30).assign(n=3)], ignore_index=True)


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("counts", [cells(), with_strays()])
def test_a_table_of_counts_evaluates_like_its_rows(counts, protocol):
    ours = bw.compare(counts, "y", ["nb", "c45"], weight="n", **protocol)
    theirs = bw.compare(expanded(counts), "y", ["nb", "c45"], **protocol)
    # A group is balanced among the folds by its rows, and a weighted one has fewer.
    gap = 1e-9 if len(counts) == 12 else 0.06
    for name in ("accuracy", "accuracy_interval"):
        assert getattr(ours["nb"], name) == pytest.approx(getattr(theirs["nb"], name), abs=gap)
    if len(counts) == 12:
        assert ours["nb"].log_loss == pytest.approx(theirs["nb"].log_loss)
        p_values = [each.difference("nb", "c45").p_value for each in (ours, theirs)]
        assert p_values[0] == pytest.approx(p_values[1])
        assert ours["nb"].weights.sum() == len(theirs["nb"].rows)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_huge_counts_are_never_written_out(protocol):
    result = bw.evaluate(cells(10**12), "y", "nb", weight="n", **protocol)
    assert result.accuracy == pytest.approx(0.8, abs=1e-5)
    assert len(result.rows) <= 48


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("times", [1.03, 1000.003])
def test_the_cells_of_a_cross_tabulation_need_not_be_whole(times, protocol):
    result = bw.evaluate(cells(times), "y", "nb", weight="n", **protocol)
    assert result.accuracy == pytest.approx(0.8, abs=0.06)


def test_a_table_of_counts_in_batches(tmp_path):
    grid = pd.MultiIndex.from_product([range(30), range(30), ["no", "yes"]], names=[*"aby"])
    counts = grid.to_frame(index=False)
    counts["n"] = np.where((counts.a % 2 == 0) == (counts.y == "no"), 60, 20)
    counts.to_csv(path := tmp_path / "cells.csv", index=False)
    result = bw.evaluate(path, "y", "nb", weight="n", nominal=[*"ab"], folds=3, memory=1)
    assert (result.accuracy, result.confusion.sum()) == (0.75, counts.n.sum())
    assert result.to_dict()["n_rows"] == 1800 and len(result.rows) > 2900


@pytest.mark.parametrize("count", [7, 400])
def test_drawn_folds_are_multinomial(count):
    rows, folds, weights = drawn_parts(np.arange(4000), np.full(4000, count), np.arange(4) / 4, 1)
    table = np.zeros((4000, 4))
    table[rows, folds] = weights
    assert (table.sum(axis=1) == count).all()
    assert table.mean(axis=0) == pytest.approx(count / 4, rel=0.04)
    assert table.var(axis=0) == pytest.approx(count * 3 / 16, rel=0.08)


@pytest.mark.parametrize("protocol", [{}, {"leave_one_out": True}])
@pytest.mark.parametrize(
    "rows",
    [
        people().assign(n=2.5),
        people()[["a", "y"]].assign(n=5),
        people(200, 0, True)[[*"abcy"]].assign(n=20),
    ],
)
def test_a_weighted_person_is_held_out_whole(rows, protocol):
    result = bw.evaluate(rows, "y", "c45", weight="n", **protocol)
    assert result.rows.tolist() == list(range(len(rows)))
    assert result.accuracy < 0.66


@pytest.mark.parametrize("memory", [1, "1GB"])
@pytest.mark.parametrize("times", [1, 3])
@pytest.mark.parametrize(("first", "share"), [(0, 1), (750, 0.5), (1350, 0.1), (1500, None)])
def test_training_rows_in_a_test_table_are_counted(first, share, times, memory, tmp_path):
    rows = people(3000)
    pd.concat([rows[:1500]] * times).to_csv(train := tmp_path / "train.csv", index=False)
    result = bw.evaluate(train, "y", "nb", test=rows[first:][:1500][::-1], memory=memory)
    assert result.to_dict().get("training_share") == share
    assert ("on training rows" in str(result)) == bool(share) != ("another" in str(result))


@pytest.mark.parametrize("columns", ["a", "ab", "abc", "abcde"])
@pytest.mark.parametrize("n_rows", [40, 400])
def test_fresh_rows_that_repeat_by_chance_are_not_training_rows(columns, n_rows):
    train, *fresh = (people(n_rows, seed, nominal=True)[[*columns, "y"]] for seed in range(6))
    for test in (*fresh, fresh[0][fresh[0].a == "p"], train[::-1]):
        figures = bw.evaluate(train, "y", "nb", test=test).to_dict()
        assert ("on_training_rows" in figures) == test.sort_index().equals(train)


@pytest.mark.parametrize("command", ["evaluate", "compare"])
@pytest.mark.parametrize(
    ("lang", "said", "denied"),
    [
        ("en", "figures on training rows", "had not learnt"),
        ("es", "cifras sobre filas de entrenamiento", "no usó para"),
    ],
)
def test_print_and_report_say_so(command, lang, said, denied, tmp_path):
    iris, page = EXAMPLES / "iris.csv", tmp_path / "r.html"
    done = run(
        command, iris, "-t", "class", "-m", "nb", "--test", iris, "--report", page, "--lang", lang
    )
    assert said in done.stdout
    assert said in page.read_text("utf-8") and denied not in page.read_text("utf-8")


@pytest.mark.parametrize("method", ["refined-nb", "card"])
def test_what_tells_people_apart_is_not_taken_for_a_pattern(method):
    def with_signal(frame):
        noise = np.random.default_rng(len(frame)).logistic(size=len(frame))
        return frame.assign(y=np.where(2 * frame.a + noise > 0, "yes", "no"))

    once, fresh = with_signal(people(200)), with_signal(people(2000, seed=1)).assign(pulse=20)
    rows, options, _ = as_visits(once)
    models = bw.fit(rows, "y", method, **options), bw.fit(once, "y", method)
    ours, plain = (bw.validate(model, fresh).log_loss for model in models)
    assert ours < plain + 0.03
