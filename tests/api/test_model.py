import numpy as np
import pytest
from support import EXAMPLES

import bayeswood as bw

PERSON = {"occupation": "education", "dominance": "right", "height": 72}


@pytest.fixture(scope="module")
def model():
    return bw.fit(EXAMPLES / "occupations.csv", "sex", "nb")


def test_unseen_levels_get_one_warning_with_column_values_and_rows(model):
    rows = [PERSON | {"occupation": job} for job in ("pilot", "pilot", "chef", "education")]
    with pytest.warns(bw.BayeswoodWarning) as caught:
        model.predict(rows)
    (warning,) = caught
    assert all(
        part in str(warning.message) for part in ("'pilot'", "'chef'", "'occupation'", "3 rows")
    )
    assert warning.filename == __file__
    with pytest.raises(bw.BayeswoodError, match="'pilot'"):
        model.predict(rows, strict=True)
    with pytest.raises(bw.BayeswoodError, match="'pilot'"):
        model.predict_one(rows[0], strict=True)


def test_a_missing_value_is_skipped(model):
    without = bw.fit(EXAMPLES / "occupations.csv", "sex", "nb", ignore="height")
    person = {"occupation": "education", "dominance": "right"}
    assert model.predict_one(person) == pytest.approx(without.predict_one(person))


def test_an_absent_column_is_named(model):
    with pytest.raises(bw.BayeswoodError, match="lacks 'height'.*Did you mean 'hieght'"):
        model.predict([{"occupation": "education", "dominance": "right", "hieght": 72}])


def test_a_misspelt_key_is_noticed(model):
    misspelt = {"occupation": "education", "dominance": "right", "hieght": 72}
    with pytest.warns(bw.BayeswoodWarning, match="lacks 'height', and has 'hieght'"):
        model.predict_one(misspelt)
    with pytest.raises(bw.BayeswoodError, match="hieght"):
        model.predict_one(misspelt, strict=True)
    assert model.predict_one(PERSON | {"note": "x"}) == model.predict_one(PERSON)


def test_options_may_be_numpy_values():
    model = bw.fit(EXAMPLES / "iris.csv", "class", "nb", bins=np.int64(3), alpha=np.float32(0.5))
    assert (model.options["bins"], model.options["alpha"]) == (3, 0.5)


def test_names_stay_text_in_a_notebook():
    rows = [{"<b>": level, "y": level} for level in ("<script>", "&") * 5]
    page = bw.fit(rows, "y", "nb").explain(rows)._repr_html_()
    assert "&lt;script&gt;" in page and "<script>" not in page and "<b>" not in page
