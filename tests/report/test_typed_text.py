"""The form takes a typed text, and marks the words that counted."""

import pytest
from report.test_browser import assert_form_agrees
from support import EXAMPLES

import bayeswood


@pytest.mark.parametrize("method", ["refined-nb", "card", "c45", "tan"])
def test_the_form_marks_words(method, visit):
    model = bayeswood.fit(EXAMPLES / "tickets.csv", "team", method=method)
    page = visit(model.report().html)
    texts = (None, "Xyzzy <b>, the PARCEL has not arrived; the invoice was wrong")
    rows = [{"message": text, "channel": "chat", "days_since_order": 9} for text in texts]
    assert_form_agrees(page, model, rows)
    marked = page.locator(".marked mark").all_inner_texts()
    assert {"PARCEL", "arrived", "invoice", "was"} & {*marked} and "Xyzzy" not in marked
    assert page.locator(".marked").text_content() == texts[1]
