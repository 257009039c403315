"""Runs that outlast the app."""

import errno
import html
import json
import shutil
import zipfile
from pathlib import Path

import pytest
from app.conftest import sitting
from support import EXAMPLES

from bayeswood.app.records import users_folder

IRIS = (EXAMPLES / "iris.csv").read_bytes()
SAMPLE = Path(__file__).with_name("run-1.zip")


def text_of(site, path, **query):
    reply = site.get(path, **query)
    assert reply.status == 200
    return html.unescape(reply.body.decode())


def fitted(site, method="nb"):
    path = site.post(f"{site.open('iris.csv', IRIS)}/fit", target=4, method=method, folds=2)
    site.workspace.settle(60)
    return path


def test_the_first_version_still_opens(tmp_path):
    shutil.copy(SAMPLE, tmp_path)
    with sitting(tmp_path) as site:
        (run,) = site.workspace.runs
        assert (run.task.target, run.choices.testing) == ("class", {"folds": "2"})
        assert "nb for class" in text_of(site, "/runs")
        assert "Exactitud" in text_of(site, f"/jobs/{run.number}", lang="es")
        assert "--folds 2" in text_of(site, f"/jobs/{run.number}/downloads")
        scored = site.post(
            f"/jobs/{run.number}/score", file=site.upload("a.csv", IRIS).json["file"]
        )
        assert "setosa" in text_of(site, scored)


def test_only_the_owner_can_read_them_and_no_row_is_in_them(tmp_path):
    head, *lines = IRIS.decode().splitlines()
    rows = "\n".join([f"who,{head}", *(f"secret{n}x,{line}" for n, line in enumerate(lines))])
    with sitting(tmp_path / "runs") as site:
        table = site.post(site.open("iris.csv", rows.encode()), **{"role-0": "id"})
        lazy = site.post(f"{table}/fit", target=5, method="lbr", folds=2)
        for kind in ("score", "validate"):
            site.post(f"{lazy}/{kind}", file=len(site.workspace.files) - 1)
    kept = list((tmp_path / "runs").iterdir())
    assert len(kept) == 3 and not any(p.stat().st_mode & 0o077 for p in (*kept, kept[0].parent))
    for path in kept:
        with zipfile.ZipFile(path) as archive:
            assert {*archive.namelist()} <= {"run.json", "tables-en.xlsx", "tables-es.xlsx"}
            assert b"secret" not in archive.read("run.json")
    with sitting(tmp_path / "runs") as site:
        for run in site.workspace.runs:
            assert "Rows are never kept" in text_of(site, f"/jobs/{run.number}")
            assert "To repeat the run" in text_of(site, f"/jobs/{run.number}/downloads")


def test_two_apps_keep_and_see_each_others_runs(tmp_path):
    with sitting(tmp_path) as one, sitting(tmp_path) as other:
        names = [site.job(fitted(site)).name for site in (one, other)]
        assert all(name in text_of(site, "/runs") for name in names for site in (one, other))
        one.workspace.forget(one.workspace.runs[0])
    assert len(list(tmp_path.iterdir())) == 1


def test_a_full_disk_is_told_and_costs_no_other_run(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with sitting(tmp_path) as site:
        first = site.job(fitted(site))
        monkeypatch.setattr("os.fsync", full)
        assert "could not be kept" in text_of(site, fitted(site))
    assert [path.stem for path in tmp_path.iterdir()] == [first.name]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (None, "is damaged"),
        ({"told": [["Note", {}]]}, "is damaged"),
        ({"version": 2}, "later release"),
    ],
)
def test_a_record_that_cannot_be_opened_is_named(tmp_path, change, words):
    shutil.copy(SAMPLE, tmp_path)
    (tmp_path / "bad.zip").write_bytes(SAMPLE.read_bytes()[:500])
    if change:
        with zipfile.ZipFile(SAMPLE) as good, zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad:
            bad.writestr("run.json", json.dumps(json.loads(good.read("run.json")) | change))
    with sitting(tmp_path) as site:
        page = text_of(site, "/runs")
        assert words in page and "bad.zip" in page and "nb for class" in page
        site.workspace.forget_all()
    assert not list(tmp_path.iterdir())


def test_the_tests_have_a_folder_of_their_own(tmp_path_factory):
    assert users_folder().is_relative_to(tmp_path_factory.getbasetemp())
