"""The law of datasets: for the same sample, no result depends on where the rows live.

Up to 1,000 rows the sample is all of them, so memory is one of the places. Beyond that, the places
that are gone through in batches must agree with one another.
"""

import json

import dask.dataframe as dd
import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import run, stored, suited

import bayeswood as bw
from bayeswood import network
from bayeswood.methods import NAMES

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
SIZES = pytest.mark.parametrize("step", [3, 1], ids=["whole", "sampled"])
LEARNT = ["-t", "y", "-m", "nb"]
COMMANDS = {
    "describe": ["describe", "DATA", "-t", "y"],
    "evaluate": ["evaluate", "DATA", *LEARNT, "--folds", 3, "--weight", "w"],
    "groups": ["evaluate", "DATA", *LEARNT, "--folds", 3, "--group", "n"],
    "split": ["evaluate", "DATA", *LEARNT, "--split", 70, "--survey-weight", "w"],
    "test": ["evaluate", "DATA", *LEARNT, "--test", "DATA"],
    "compare": ["compare", "DATA", *LEARNT, "-m", "c45", "--folds", 2],
    "predict": ["predict", "MODEL", "DATA", "--reasons", 1],
    "explain": ["explain", "MODEL", "DATA", "--row", 700],
    "validate": ["validate", "MODEL", "DATA", "--by", "area"],
    "update": ["update", "MODEL", "DATA", "-o", "OUT"],
    "network learn": ["network", "learn", "DATA", "-o", "OUT"],
    "network fit": ["network", "fit", "NETWORK", "DATA", "-o", "OUT"],
    "network predict": ["network", "predict", "NETWORK", "DATA", "-t", "y"],
}


def assert_same(one, other, path=""):
    """Equal, but for the last digits of sums that were added in another order."""
    if isinstance(one, dict | list) and len(one) == len(other):
        for key in one if isinstance(one, dict) else range(len(one)):
            assert_same(one[key], other[key], f"{path}/{key}")
    else:
        assert one == (pytest.approx(other, 1e-7, 1e-9) if type(one) is float else other), path


@SIZES
@pytest.mark.parametrize("method", NAMES)
def test_every_method(survey, tmp_path, method, step):
    rows = suited(survey[::step], "y", method)
    places = [stored(rows, tmp_path, "glob"), dd.from_pandas(rows, npartitions=3)]
    places += [rows] if step > 1 else [stored(rows, tmp_path, "sqlite")]
    if method == "lbr" and step == 1:
        with pytest.raises(bw.BayeswoodError, match="keeps all its rows"):
            bw.fit(places[1], "y", method, memory=1)
        return
    first, *others = (bw.fit(place, "y", method, weight="w", memory=1) for place in places)
    for other in others:
        assert other.to_dict().get("sample_size") == (1000 if step == 1 else None)
        assert (other.attributes, other.cuts) == (first.attributes, first.cuts)
        # The tables of refined-nb are rounded to six decimals.
        assert_allclose(other.predict_proba(rows[:300]), first.predict_proba(rows[:300]), atol=1e-5)


@SIZES
@pytest.mark.parametrize("command", COMMANDS)
def test_every_command(survey, tmp_path, command, step):
    rows = survey[::step].dropna().astype({"n": int}).reset_index(drop=True)
    files = {name: tmp_path / f"{name}.json" for name in ("MODEL", "NETWORK", "OUT")}
    bw.fit(rows, "y", "nb").save(files["MODEL"])
    network.learn(rows).save(files["NETWORK"])
    places = [(stored(rows, tmp_path, form), 1) for form in ("csv", "glob")]
    results = []
    for data, memory in places + [(places[0][0], "1GB")] * (step > 1):
        words = [(files | {"DATA": data}).get(word, word) for word in COMMANDS[command]]
        result = run(*words, "--memory", memory, "--json")
        assert result.exit_code == 0, result.stderr
        printed = json.loads(result.stdout)
        if command == "describe":
            del printed["reading"]
        results.append([printed, files["OUT"].exists() and json.loads(files["OUT"].read_text())])
    for other in results[1:]:
        assert_same(results[0], other)


def test_given_folds(survey, tmp_path):
    folds, cuts = np.arange(len(survey)) % 3, {"x": [0, 1], "n": [2], "w": [1]}
    whole, streamed = (
        bw.evaluate(stored(survey, tmp_path, "csv"), "y", "nb", folds=folds, cuts=cuts, memory=m)
        for m in ("1GB", 1)
    )
    assert_allclose(streamed.confusion, whole.confusion)
    assert streamed.log_loss == pytest.approx(whole.log_loss)
