"""Explanations and reasons name the words that counted."""

import pandas as pd
import pytest
from support import EXAMPLES

import bayeswood

TICKETS = pd.read_csv(EXAMPLES / "tickets.csv")
ROW = {"message": "Xyzzy! My PARCEL is late", "channel": "email", "days_since_order": 12}


@pytest.mark.parametrize("method", ["nb", "refined-nb", "logistic"])
def test_the_words_add_up_to_their_term(method):
    working = bayeswood.fit(TICKETS, "team", method=method).explain(ROW)[0]
    (term,) = (term for term in working.terms if term.words)
    assert {"parcel", "late", "my"} <= term.words.keys() and "xyzzy" not in term.words
    for label, score in term.log_scores.items():
        assert sum(own[label] for own in term.words.values()) == pytest.approx(score)
    assert "\nparcel " in str(working)


def test_a_reason_names_the_words_for_the_class():
    rows = TICKETS.assign(team=TICKETS.team.where(TICKETS.team == "delivery", "other"))
    model = bayeswood.fit(rows, "team")
    table = model.predict_table(pd.DataFrame([ROW, ROW | {"message": None}]), reasons=1)
    first, second = table["reason_1"].to_pylist()
    assert first.startswith('message has "parcel"') and "xyzzy" not in first
    assert "has" not in second
