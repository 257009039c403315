"""The app without a browser: what it refuses, and what it gives."""

import html
import json
import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path
from queue import Queue
from urllib.request import url2pathname

import pytest
from servers import ask
from support import EXAMPLES, run

from bayeswood import export
from bayeswood.app import actions, tasks
from bayeswood.app.workspace import EXAMPLES as OFFERED
from bayeswood.base.options import declared
from bayeswood.cards.learning import lesson
from bayeswood.methods import NAMES, learner_of

IRIS = (EXAMPLES / "iris.csv").read_bytes()


def text_of(reply):
    return html.unescape(reply.body.decode())


@pytest.fixture(scope="module")
def iris(site):
    return site.open("iris.csv", IRIS)


@pytest.fixture(scope="module")
def tree(site, iris):
    return site.post(f"{iris}/fit", target=4, method="c45", min_leaf=5)


@pytest.fixture
def beside_iris(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("iris.csv").write_bytes(IRIS)


@pytest.mark.parametrize(
    ("query", "headers"),
    [
        ("", {}),
        ("?token=s3cre", {}),
        ("?token=%C3%B1", {}),
        ("?token=s3cret", {"Host": "other.test"}),
        ("?token=s3cret", {"Origin": "http://other.test"}),
        ("?token=s3cret", {"Origin": "http://127.0.0.1"}),
        ("?token=s3cret", {"Origin": "null"}),
    ],
)
def test_a_request_needs_the_token_and_the_apps_own_host_and_origin(site, tree, query, headers):
    known = len(site.workspace.files), len(site.workspace.jobs)
    for path, body in [("/", None), (tree, None), ("/files", IRIS), ("/open", b"file=0")]:
        reply = ask(site.port, path + query, body, headers)
        assert reply.status == 403 and b"s3cret" not in reply.body
    assert (len(site.workspace.files), len(site.workspace.jobs)) == known


def test_only_what_was_uploaded_is_read(site, iris, tmp_path):
    (other := tmp_path / "arcs.csv").write_text("from,to\nclass,petal_width\n")
    for form in ({"required": other}, {"forbidden": other}, {"start": other}):
        for kind, more in (("network", {}), ("fit", {"method": "network"})):
            page = text_of(site.get(site.post(f"{iris}/{kind}", **form, **more)))
            assert "is not an arc" in page or "There is no <b>Starting graph" in page
    compared = site.post(f"{iris}/compare", target=4, method="nb", test=other, folds=2)
    assert "2-fold cross-validation" in text_of(site.get(compared))
    assert ask(site.port, "/open?token=s3cret", f"file={other}").status == 404
    assert site.upload(f"../../{other.name}", b"a,b").json["name"] == other.name


def test_a_database_cannot_lead_to_another_file(site, tmp_path):
    duckdb = pytest.importorskip("duckdb")
    (other := tmp_path / "other.csv").write_text("word,n\nprivate,1\nprivate,2\n")
    with duckdb.connect(path := tmp_path / "own.duckdb") as database:
        database.execute(f"CREATE TABLE own AS FROM '{other}'; CREATE VIEW far AS FROM '{other}'")
    job = site.open(path.name, path.read_bytes())
    assert "private" in text_of(site.get(site.post(job, table="own")))
    page = text_of(site.get(site.post(job, table="far")))
    assert "private" not in page and "Cannot read from the database" in page


def test_an_upload_past_the_limit_is_refused_and_leaves_nothing(site, monkeypatch):
    monkeypatch.setattr(actions, "MOST_UPLOAD_BYTES", 1000)
    for body in (IRIS, (IRIS[:900], IRIS[900:])):
        reply = site.upload("large.csv", body)
        assert reply.status == 413 and "over the limit" in reply.json["error"]
    assert not list(site.workspace.new_folder().parent.rglob("large.csv"))


def test_the_language_is_the_browsers_unless_the_address_has_one(site):
    spanish = {"Accept-Language": "pt-BR, es-PE;q=0.8, en;q=0.5"}
    assert "Suelte aquí un archivo" in text_of(site.get("/", spanish))
    assert "Drop a file here" in text_of(site.get("/", spanish, lang="en"))
    assert "Drop a file here" in text_of(site.get("/", {"Accept-Language": "de"}))


def test_each_method_has_a_field_for_each_option(site, iris):
    page = text_of(site.get(f"{iris}/fit"))
    for method in NAMES:
        fields = re.search(rf'data-picked="{method}".*?</fieldset>', page, re.S)[0]
        assert {*re.findall(r'name="(\w+)"', fields)} >= declared(learner_of(method).options).keys()


def test_downloads_equal_what_the_command_line_gives(site, tree, beside_iris):
    def download(item, **options):
        return site.get(f"{tree}/download", item=item, **options).body

    command = shlex.split(download("repeat.sh").decode())[1:]
    run(*command, "-o", "m.json", "--report", "r.html", "--lang", "es")
    assert download("model.json") == Path("m.json").read_bytes()
    assert download("report.html", lang="es") == Path("r.html").read_bytes()
    for language in export.BACK_ENDS:
        name = "exported" + export.file_kind(language).endings[0]
        if (done := run("export", "m.json", "--to", language, "-o", name)).exit_code:
            cause = done.stderr.removeprefix("Error: ").partition(".")[0]
            assert cause in html.unescape(download(f"export.{language}").decode())
        else:
            assert download(f"export.{language}") == Path(name).read_bytes()
    assert b'FROM "flowers"' in download("export.sql", sql_table="flowers")
    key = re.search(r"<b>Tree</b>.*?item=([\w.-]+)", text_of(site.get(f"{tree}/downloads")))[1]
    run("plot", "m.json", "tree", "-o", "tree.svg")
    assert download(key) == Path("tree.svg").read_bytes()


def test_the_command_of_a_network_repeats_it(site, iris, beside_iris):
    form = {"forbidden": "* -> class\r\npetal_width -> *", "binning": "mdl", "target": "class"}
    job = site.post(f"{iris}/network", **form)
    command = shlex.split(site.get(f"{job}/download", item="repeat.sh").body.decode())
    assert {"* -> class", "mdl", "--target"} <= {*command}
    run(*command[1:], "-o", "n.bif")
    assert site.get(f"{job}/download", item="network.bif").body == Path("n.bif").read_bytes()


def test_a_download_that_cannot_be_made_says_why(site, tree):
    reply = site.get(f"{tree}/download", item="export.c", name="2 words")
    assert reply.status == 422 and "cannot be a name in source code" in text_of(reply)


def test_a_remedy_of_a_run_reads_the_table_again(site, loans):
    table = site.open("loans.csv", (loans / "créditos.csv").read_bytes())
    first = site.post(f"{table}/fit", target=4, method="nb")
    remedies = re.findall(r'name="remedy" value="(.*?)">', text_of(site.get(first)))
    assert list(map(json.loads, remedies)) == [
        ["id", "folio"],
        ["text", "folio"],
        ["missing", "edad=999"],
        ["special", '{"edad": [999]}'],
    ]
    second = site.post(f"{first}/remedy", remedy=remedies[0])
    commands = [site.get(f"{job}/download", item="repeat.sh").body for job in (first, second)]
    assert b"--id folio" not in commands[0] and b"--id folio" in commands[1]


def test_a_remedy_can_be_another_method(site):
    table = site.open("few.csv", b"a,b\n1,x\n2,y\n")
    first = site.post(table, then="card", target=1)
    (remedy,) = re.findall(r'name="remedy" value="(.*?)">', text_of(site.get(first)))
    assert "--method nb" in text_of(site.get(site.post(f"{first}/remedy", remedy=remedy)))


def test_a_card_made_again_keeps_its_teachers_and_their_warnings(site, monkeypatch):
    taught, teach = [], lesson.refined_naive_bayes
    monkeypatch.setattr(
        lesson, "refined_naive_bayes", lambda *a, **k: taught.append(1) or teach(*a, **k)
    )
    table = site.open("noise.csv", b"a,b\n" + b"u,x\nv,y\nu,y\nv,x\n" * 5)
    for options in ({"lines": 3}, {"lines": 5, "points": 500}):
        run = site.post(f"{table}/fit", target=1, method="card", folds=2, **options)
        assert "No attribute tells the classes apart" in text_of(site.get(run))
        assert len(taught) == 3  # the card's, and each fold's


def test_every_column_of_a_wide_table_can_be_reached_and_corrected(site):
    rows = [[f"x{n}" for n in range(70)], *([str(k % 3)] * 70 for k in range(9))]
    table = site.open("wide.csv", "\n".join(map(",".join, rows)).encode())
    assert 'name="role-60"' not in text_of(site.get(table))
    assert 'name="role-69"' in text_of(site.get(table, first=60))
    table = site.post(table, **{"role-69": "ignore", "type-68": "nominal", "missing-67": "1, 2"})
    table = site.post(table, **{"role-0": "weight"})
    assert site.workspace.jobs[int(table.split("/")[-1])].task.options == {
        "ignore": ["x69"],
        "nominal": ["x68"],
        "missing": ["x67=1", "x67=2"],
        "weight": "x0",
    }


def test_a_fault_of_the_program_leaves_a_page_and_a_trace(site, iris, monkeypatch, capsys):
    monkeypatch.setitem(tasks._WORK, "fit", lambda *_: 1 / 0)
    assert "no mistake of yours" in text_of(site.get(site.post(f"{iris}/fit", method="nb")))
    assert "ZeroDivisionError" in capsys.readouterr().err
    assert site.get("/jobs/9999").status == 404 and "Runs" in text_of(site.get("/jobs/9999"))


def test_the_examples_are_those_of_the_manual():
    assert all(e.path.read_bytes() == (EXAMPLES / e.file).read_bytes() for e in OFFERED)


def test_the_command_opens_its_file_and_removes_its_own_at_the_end(tmp_path):
    command = [sys.executable, "-m", "bayeswood", "app", EXAMPLES / "iris.csv", "--no-browser"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environment, **pipes) as process:
        try:
            printed = re.fullmatch(
                r"http://127.0.0.1:(\d+)/(\?.{30,})\n", process.stdout.readline()
            )
            port, query = int(printed[1]), printed[2]
            assert "iris.csv" in text_of(ask(port, ask(port, f"/{query}").headers["location"]))
            assert ask(port, f"/files{query}&name=a.csv", IRIS).status == 200
            assert list(tmp_path.rglob("a.csv"))
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 0 and "Traceback" not in process.stderr.read()
        finally:
            process.kill()
    assert not list(tmp_path.iterdir())
    assert "There is no file" in run("app", tmp_path / "absent.csv").stderr


def test_the_browser_is_given_a_private_file_and_not_the_token(monkeypatch):
    def briefly(application, listener, ready):
        ready()
        page = Path(url2pathname(opened.get(timeout=20).removeprefix("file://")))
        seen.extend([page, page.read_text(), page.stat().st_mode | page.parent.stat().st_mode])

    opened, seen = Queue(), []
    monkeypatch.setattr("webbrowser.open", opened.put)
    monkeypatch.setattr("bayeswood.web.server.run", briefly)
    address = run("app").stdout.strip()
    page, text, mode = seen
    assert address.partition("token=")[2] not in str(page) and f"url={address}" in text
    assert not mode & 0o077 and not page.exists()
