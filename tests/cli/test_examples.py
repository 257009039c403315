"""Someone who has no clone can get the files that the manual names."""

from pathlib import Path

import pytest
from support import EXAMPLES, run


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_every_file_is_copied_and_none_is_replaced():
    Path("examples").mkdir()
    Path("examples/iris.csv").write_bytes(b"my own")
    assert run("examples").exit_code == 0
    assert contents(Path("examples")) == contents(EXAMPLES) | {"iris.csv": b"my own"}


def test_an_absent_example_names_the_command():
    assert "run: bayeswood examples" in run("describe", "examples/iris.csv").stderr
    assert "bayeswood examples" not in run("describe", "examples/mine.csv").stderr
    assert "bayeswood examples" not in run("describe", "iris.csv").stderr


def test_a_file_in_the_way_is_a_clear_error():
    Path("examples").touch()
    assert "Cannot make the folder examples" in run("examples").stderr
