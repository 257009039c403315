"""In every export, a value that a pooled column does not list is its last level, unless missing."""

import numpy as np
import pandas as pd
import pytest
from export.interchange import FORMATS
from export.runners import DATABASES, PROGRAMS, run_jobs
from export.workbook.test_workbook import assert_scores, engine, saved
from numpy.testing import assert_allclose

import bayeswood as bw

FIRMS = ["mill", "MILL ", "port", "firm 7", "never seen", "12", "(other)", None, "N/A", "n/A", "?"]
BRANCHES = ["1", "2", "1007", "55", "1.0", "north", None, "-9", "NA"]
ROWS = [
    *({"firm": firm, "branch": "2", "note": "x"} for firm in FIRMS),
    *({"firm": "port", "branch": branch, "note": None} for branch in BRANCHES),
]


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """Common, rare and missing values each have their own effect."""
    random, n = np.random.default_rng(0), 1200
    a, b = random.integers(0, 4, (2, n))
    rows = np.arange(n)
    frame = pd.DataFrame(
        {
            "firm": np.choose(a, ["mill", "port", [f"firm {row}" for row in rows], ""]),
            "branch": np.choose(b, [1, 2, 1000 + rows, -9]),
            "note": [f"note {row}" for row in rows],
            "y": random.logistic(size=n)
            < np.choose(a, [-2, 0, 2, -1]) + np.choose(b, [0, 1, -2, 2]),
        }
    )
    frame.to_csv(path := tmp_path_factory.mktemp("pooled") / "rows.csv", index=False)
    roles = {"nominal": "branch", "missing": "branch=-9"}
    return {method: bw.fit(path, "y", method, **roles) for method in ("nb", "c45", "card")}


def test_the_library_tells_rare_from_missing(models):
    for model in models.values():
        rare, new, missing, word = (
            model.predict_one({"firm": firm, "branch": 1, "note": None})
            for firm in ("firm 7", "never seen", None, "N/A")
        )
        assert rare == new != missing == word
        assert rare["True"] > 0.7


@pytest.mark.parametrize("target", [*PROGRAMS, *DATABASES, *FORMATS])
def test_an_export_gives_the_library_s_answers(target, models, request):
    jobs = [(model, ROWS) for model in models.values()]
    for (model, _), found in zip(jobs, run_jobs(target, jobs, request), strict=True):
        expected = [[*model.predict_one(row).values()] for row in ROWS]
        assert_allclose([each[1:3] for each in found], expected, atol=1e-9, err_msg=model.method)


def test_the_workbook_does_too(models, tmp_path):
    assert_scores(engine(saved(models["card"], tmp_path / "card.xlsx")), models["card"], ROWS)
