"""A long conversion runs apart, and can be stopped."""

from contextlib import contextmanager

import pytest
from support import EXAMPLES

import bayeswood as bw
from bayeswood.api import conversion
from bayeswood.base.messages import holding
from bayeswood.base.work import PROGRESS_DISPLAY, Cancelled, cancellable


@pytest.fixture(scope="module")
def figure():
    return bw.fit(EXAMPLES / "iris.csv", "class", "c45").figure("tree", lang="es")


def test_it_gives_the_same_picture(figure, tmp_path, monkeypatch):
    figure.save(tmp_path / "here.png")
    monkeypatch.setattr(conversion, "_QUICK_CHARACTERS", 0)
    figure.save(tmp_path / "apart.png")
    assert (tmp_path / "here.png").read_bytes() == (tmp_path / "apart.png").read_bytes()


def test_it_shows_progress_and_stops_with_nothing_written(figure, tmp_path, monkeypatch):
    monkeypatch.setattr(conversion, "_QUICK_CHARACTERS", 0)
    monkeypatch.setattr(conversion, "_CONVERT", "import time; time.sleep(600)")
    stop = bytearray(1)

    @contextmanager
    def stopping(label, total):
        yield lambda done: stop.__setitem__(0, done > 0)

    with holding(PROGRESS_DISPLAY, stopping), cancellable(stop), pytest.raises(Cancelled):
        figure.save(tmp_path / "tree.pdf")
    assert not any(tmp_path.iterdir())
