"""A program written against a release keeps working: today's interface holds all of that one."""

import json

import pytest
from releases import interface
from support import RELEASES

FOLDERS = sorted(path.parent for path in RELEASES.glob("*/interface.txt"))

pytestmark = [
    pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning"),
    pytest.mark.parametrize("release", FOLDERS, ids=lambda path: path.name),
]


def test_nothing_is_taken_away_and_nothing_more_is_required(release, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    then = set((release / "interface.txt").read_text("utf-8").splitlines())
    now = interface.facts(release)
    gone = sorted(line for line in then - now if not line.startswith("needs "))
    assert not gone, "programs need these:\n" + "\n".join(gone)
    needs = (line.removeprefix("needs ") for line in now - then if line.startswith("needs "))
    assert not [need for need in needs if need.rpartition(": ")[0] in then]


def test_keywords_keep_their_defaults_and_their_words(release):
    calls = interface.calls(release)
    for name, then in json.loads((release / "keywords.json").read_text("utf-8")).items():
        assert calls[name](**then["defaults"]) == calls[name](), name
        for keyword, words in then["words"].items():
            for word in words:
                calls[name](**{keyword: word})
