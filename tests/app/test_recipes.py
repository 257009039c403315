"""Each kind of run is repeated by pasting its commands, and its Python, beside the data."""

import io
import shlex
import warnings
from pathlib import Path

import openpyxl
import pyarrow.csv
import pytest
from support import run

from bayeswood.app.downloads import Downloads
from bayeswood.app.forms import Form
from bayeswood.app.records import RunKind


@pytest.fixture(scope="module")
def runs(site, loans):
    """One of each kind, by a name."""
    rows = (loans / "créditos.csv").read_bytes()
    later = site.upload("later.csv", b"\r\n".join(rows.split(b"\r\n")[:81])).json["file"]
    table = site.post(site.open("créditos.csv", rows), **{"role-0": "id", "missing-2": "999"})
    made = {"fit": site.post(f"{table}/fit", target=4, method="card", lines=3, seed=7)}
    made["tested"] = site.post(f"{table}/fit", target=4, method="c45", min_leaf=9, folds=3)
    made["risk"] = site.post(f"{table}/fit", target=4, method="risk-score", event="mora", folds=2)
    made["compare"] = site.post(f"{table}/compare", target=4, method=["nb", "c45"], folds=3)
    card = made["fit"]
    made["score"] = site.post(f"{card}/score", file=later, reasons=2)
    made["develop"] = site.post(f"{card}/develop", file=later)
    made["rate"] = site.post(f"{card}/recalibrate", rate=0.1)
    made["recalibrate"] = site.post(f"{card}/recalibrate", file=later, rescale="true")
    made["validate"] = site.post(f"{made['rate']}/validate", file=later, by="región")
    made["open"] = site.open("saved.json", site.get(f"{card}/download", item="model.json").body)
    edits = site.open("edited.xlsx", site.get(f"{card}/download", item="export.xlsx").body)
    made["refit"] = site.post(f"{edits}/refit", file=site.upload("own.csv", rows).json["file"])
    made["network"] = site.post(f"{table}/network", required="región -> estado")
    made["strengths"] = site.post(f"{table}/strengths", repeats=5)
    net = site.get(f"{made['network']}/download", item="network.bif").body
    made["open-network"] = site.open("net.bif", net)
    asked = {"exposure": "región", "outcome": "estado", "exposed": "Sur"}
    made["effect"] = site.post(f"{table}/effect", adjust="ingreso", **asked)
    made["graph"] = site.post(f"{table}/effect", graph=site.job(made["network"]).number, **asked)
    return made


def content_of(name, content):
    if name.endswith(".xlsx"):
        return [list(sheet.values) for sheet in openpyxl.load_workbook(io.BytesIO(content))]
    if name.endswith(".csv"):
        return pyarrow.csv.read_csv(io.BytesIO(content)).to_pydict()
    return content


def test_every_kind_of_run_ends_well_and_is_kept(site, runs):
    assert {site.job(path).kind for path in runs.values()} == {*RunKind.__args__}
    site.workspace.settle(60)
    for path in runs.values():
        job = site.job(path)
        assert (job.state, job.error, job.unkept) == ("done", "", "")
        assert site.workspace.records.read(job.name).kind == job.kind
        for page in (path, f"{path}/downloads"):
            assert site.get(page, lang="es").status == 200


@pytest.mark.parametrize("way", ["shell", "python"])
@pytest.mark.parametrize(
    "name",
    """fit tested risk compare score develop rate recalibrate validate open refit network
    strengths open-network effect graph""".split(),  # noqa: SIM905
)
def test_a_recipe_gives_the_files_of_its_run(site, runs, name, way, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for path in site.workspace.files:
        Path(path.name).symlink_to(path)
    files = Downloads(site.job(runs[name]), "es", Form())
    if way == "shell":
        for line in files.shell.splitlines():
            done = run(*shlex.split(line)[1:])
            assert done.exit_code == 0, done.stderr
    else:
        with warnings.catch_warnings(action="ignore"):
            exec(files.python, {})
    written = {
        key: item
        for key, item in files.items.items()
        if Path(item.name).exists() and not key.startswith("export")
    }
    assert {"report.html", "predictions.csv"} & written.keys()
    for key, item in written.items():
        ours = site.get(f"{runs[name]}/download", item=key, lang="es").body
        theirs = Path(item.name).read_bytes()
        is_same = content_of(key, theirs) == content_of(key, ours)
        # A report says how it was made, and Python makes this one by `evaluate`.
        assert is_same or (key, name, way) == ("report.html", "fit", "python"), key


def test_reports_and_tables_are_given_for_word(site, runs):
    docx = pytest.importorskip("docx")
    for item in ("report.docx", "tables.docx"):
        content = site.get(f"{runs['effect']}/download", item=item).body
        assert docx.Document(io.BytesIO(content)).tables
