"""In a column of one value and blanks, the blanks are a level."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from export.interchange import FORMATS
from export.runners import DATABASES, PROGRAMS, run_jobs
from export.workbook.test_workbook import assert_scores, engine, saved
from numpy.testing import assert_allclose, assert_array_equal

import bayeswood as bw
from bayeswood import network
from bayeswood.methods import NAMES


def members(n_rows=300):
    """The class is whether both boxes are ticked."""
    news, club = np.random.default_rng(0).random((2, n_rows)) < 0.7
    ticks = {"news": np.where(news, "x", None), "club": np.where(club, 1, np.nan)}
    return pd.DataFrame(ticks | {"y": np.where(news & club, "yes", "no")})


MEMBERS = members()
FILLED = MEMBERS.fillna({"news": "z", "club": 2})
ROWS = [
    {"news": news, "club": club}
    for news in ("x", None, "", "NA", "other")
    for club in ("1", None, "", "7")
]
unseen = pytest.mark.filterwarnings("ignore:Values not seen in training")


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    MEMBERS.to_csv(path := tmp_path_factory.mktemp("ticks") / "a.csv", index=False)
    return path


@pytest.mark.filterwarnings("ignore:.* holds the .* training rows")
@pytest.mark.parametrize("method", NAMES)
def test_every_method_learns_as_if_the_blanks_were_filled(method, path, tmp_path):
    expected = bw.fit(FILLED, "y", method, nominal="club").predict_proba(FILLED)
    bw.fit(path, "y", method).save(tmp_path / "m.json")
    model = bw.load(tmp_path / "m.json")
    assert model.predict(path).tolist() == MEMBERS["y"].tolist()
    assert_allclose(model.predict_proba(MEMBERS), expected, atol=0.02)  # a card's search is seeded
    assert model.predict_one({"news": "x"}) == model.predict_one({"news": "x", "club": ""})


def test_frames_batches_updates_and_merges(path):
    def answers(model):
        return model.predict_proba(MEMBERS)

    whole, first, rest = bw.fit(path, "y", "nb"), MEMBERS[:100], MEMBERS[100:]
    part = bw.fit(first, "y", "nb")
    for model in (
        bw.fit(MEMBERS.astype({"news": "category"}), "y", "nb"),
        bw.fit(path, "y", "nb", memory=1),
        part.update(rest),
        bw.merge(part, bw.fit(rest, "y", "nb")),
    ):
        assert_allclose(answers(model), answers(whole))
    assert_array_equal(whole.predict_proba(path, memory=1), answers(whole))
    assert bw.evaluate(path, "y", "nb").accuracy == 1


@pytest.mark.filterwarnings("ignore:Cuts and structure")
def test_a_sample_does_not_decide(tmp_path):
    rows = pd.concat([MEMBERS] * 40, ignore_index=True)
    rows.loc[5, "club"] = 2
    rows.to_csv(tmp_path / "a.csv", index=False)
    model = bw.fit(tmp_path / "a.csv", "y", "nb", memory=1)
    assert list(model.cuts) == ["club"] and "(blank)" in str(model)


@pytest.mark.parametrize("suffix", [".json", ".bif"])
def test_networks(path, tmp_path, suffix):
    net = network.learn(path)
    assert net.predict(MEMBERS, "y").tolist() == MEMBERS["y"].tolist()
    net.save(tmp_path / f"net{suffix}")
    net = network.read(tmp_path / f"net{suffix}")
    assert net.query("y", {"club": 1, "news": "(blank)"})["no"] > 0.9
    assert net.query("y", {"club": 1})["yes"] == pytest.approx(
        MEMBERS["news"].notna().mean(), abs=0.01
    )


def test_describe_counts_the_blanks_as_a_level(path):
    for column in bw.describe(path, "y").to_dict()["columns"][:2]:
        ticked = MEMBERS[column["name"]].count()
        assert [level["n_rows"] for level in column["levels"]] == [ticked, len(MEMBERS) - ticked]
        assert column["missing_share"] == 0


def test_what_is_declared_missing_stays_missing(path, tmp_path):
    arff = "@relation r\n@attribute news {x}\n@attribute club real\n@attribute y {no,yes}\n@data\n"
    body = MEMBERS.to_csv(index=False, header=False, na_rep="?")
    (tmp_path / "a.arff").write_text(arff + body)
    coded = MEMBERS.copy()
    coded.loc[:9, ["news", "club"]] = ["9", 9]
    coded.to_csv(tmp_path / "a.csv", index=False)
    pyreadstat.write_sav(coded[["club", "y"]], tmp_path / "a.sav", missing_ranges={"club": [9]})
    for data, options in [
        (tmp_path / "a.arff", {}),
        (tmp_path / "a.sav", {}),
        (tmp_path / "a.csv", {"missing": 9}),
        (coded, {"missing": 9}),
        (MEMBERS.assign(news=MEMBERS["club"] * 0, club=MEMBERS["club"] / 2), {}),  # quantities
        (path, {"numeric": "club", "ignore": "news"}),
    ]:
        assert "(blank)" not in str(bw.fit(data, "y", "nb", **options))
    model = bw.fit(path, "y", "nb", missing=9)  # a code that no row has changes nothing
    blank, missing = (model.predict_one({"news": "x", "club": club})["yes"] for club in (None, 9))
    assert blank < 0.1 < 0.5 < missing


def test_a_labelled_box(tmp_path):
    labels = {"club": {1: "Socio"}}
    pyreadstat.write_sav(MEMBERS[["club", "y"]], tmp_path / "a.sav", variable_value_labels=labels)
    tree = str(bw.fit(tmp_path / "a.sav", "y", "c45"))
    assert "club = Socio: yes" in tree and "club = (blank): no" in tree


@unseen
@pytest.mark.parametrize("target", [*PROGRAMS, *DATABASES, *FORMATS])
def test_exports(target, path, request):
    models = [bw.fit(path, "y", method) for method in ("nb", "c45", "card")]
    models += [bw.fit(MEMBERS, "y", method) for method in ("c45", "card")]
    numbers = [{"news": "x", "club": club} for club in (1.0, np.nan, None)]
    jobs = [(model, ROWS) for model in models] + [(models[0], numbers)]
    for (model, rows), found in zip(jobs, run_jobs(target, jobs, request), strict=True):
        expected = [[*model.predict_one(row).values()] for row in rows]
        assert_allclose([each[1:3] for each in found], expected, atol=1e-9, err_msg=model.method)


@unseen
def test_the_workbook(path, tmp_path):
    card = bw.fit(path, "y", "card")
    assert_scores(engine(saved(card, tmp_path / "card.xlsx")), card, ROWS)
    assert str(bw.fit(path, edits=tmp_path / "card.xlsx")) == str(card)
