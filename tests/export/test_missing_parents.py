"""A program sums out a missing parent as the library does, and any other export gives no answer."""

import pytest
from export.runners import PROGRAMS, javascript_result, run_jobs
from export.test_agreement import assert_agreement, every_target
from models.factors.test_missing_parents import ROWS, models
from numpy.testing import assert_allclose

from bayeswood.export.code import programs

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")


@every_target
def test_the_answer_is_the_librarys_or_none(target, request):
    names = ["given arcs", "unsmoothed", *(["kdb", "one k"] if target in PROGRAMS else [])]
    assert_agreement(target, {name: (models()[name], ROWS) for name in names}, request)


def test_the_terms_in_javascript_are_the_librarys(tmp_path):
    model = models()["kdb"]
    call = f"{ROWS!r}.map((row) => explain(row).members[0].terms.map((term) => term.scores))"
    expected = [[[*t.log_scores.values()] for t in why.terms] for why in model.explain(ROWS)]
    assert_allclose(javascript_result(model, call, tmp_path), expected, atol=1e-9)


def test_a_row_that_is_too_costly_is_refused(monkeypatch, request):
    monkeypatch.setattr(programs, "_MOST_COMBINATIONS", 1)
    job = models()["given arcs"], [{"e": "v0"}, dict.fromkeys("abcsde", "v0")]
    for target in PROGRAMS:
        ((refused, answered),) = run_jobs(target, [job], request)
        assert refused is None and answered is not None
