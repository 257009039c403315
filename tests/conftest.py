import os
import signal

import pytest
from databases import mariadb_url, postgres_url  # noqa: F401
from hypothesis import settings
from saving import saved  # noqa: F401

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")
# A shell starts background jobs with Ctrl-C ignored, and the tests of Ctrl-C would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def _own_data_folder(tmp_path_factory):
    """No test may read or write the runs that the user has kept in the app."""
    os.environ["BAYESWOOD_DATA_DIR"] = str(tmp_path_factory.mktemp("data"))


def _no_skip_in_ci(report):
    """A test may skip for want of a peer or of the reference data, but never in CI."""
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _no_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _no_skip_in_ci((yield))


def pytest_itemcollected(item):
    """Let `-k "not postgres"` leave out the tests that use a fixture of that name."""
    item.extra_keyword_matches.update(item.fixturenames)


def pytest_make_parametrize_id(val, argname):
    """Packed bytes hold the time, and every worker must give a test the same name."""
    return argname if isinstance(val, bytes) else None
