"""What a command writes is what its name promises, whole, and known to be possible beforehand."""

import gzip
import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import click
import pytest
from support import EXAMPLES, command_line, run

import bayeswood as bw
from bayeswood.cli.outputs import Output

WINE, CLINIC = EXAMPLES / "wine.csv", EXAMPLES / "clinic.csv"
FIT = ["fit", "absent.csv", "-t", "y"]  # if the work began, the message would be about this file
COMMAND = "\x1b]0;title\x07\x1b[2J\x9b31m"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bw.fit(WINE, "class", "nb").save("m.json")
    Path("odd.csv").write_text("x,y\n" + f"a{COMMAND},Łódź\nb,{COMMAND}z\n" * 6, "utf-8")
    return tmp_path


def options_of(command):
    yield from ((command.name, option) for option in command.params)
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from options_of(command.get_command(context, name))


def test_every_option_that_writes_is_checked():
    writing = [
        each
        for each in options_of(command_line())
        if each[1].name in ("output", "report", "figures")
    ]
    assert len(writing) > 10
    assert [each for each in writing if not isinstance(each[1].type, Output)] == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([*FIT, "--report", "thesis.odt"], "a report is not written as .odt"),
        ([*FIT, "-o", "tree.SVG"], "End its name with .json"),
        ([*FIT, "-o", "m.json.gz"], "not written as .json.gz"),
        ([*FIT, "-o", "z.json", "--report", "./z.json"], "both name"),
        ([*FIT, "-o", "z.json", "--report", "no/z.html"], "there is no folder no"),
        ([*FIT, "-o", "."], "it is a folder"),
        ([*FIT, "-o", "new/"], "it is a folder"),
        ([*FIT, "-o", "m.json/z.json"], "Not a directory"),
        ([*FIT, "-o", "z" * 300], "too long"),
        (["compare", "absent.csv", "-t", "y", "--report", "r.pdf"], "not written as .pdf"),
        (["predict", "m.json", "absent.csv", "-o", "p.html"], "not written as .html"),
        (["predict", "m.json", "absent.csv", "-o", "p.xlsx.gz"], "not written as .xlsx.gz"),
        (["predict", "m.json", "absent.csv", "-o", "m.json"], "m.json is the input"),
        (["export", "absent.json", "--to", "sql", "-o", "m.py"], "End its name with .sql"),
        (["network", "learn", "absent.csv", "-o", "net"], "End its name with .bif"),
        (["network", "sample", "absent.bif", "-o", "rows.sav"], "not written as .sav"),
    ],
)
def test_a_bad_output_is_refused_before_the_work(words, message, folder):
    before = set(folder.iterdir())
    result = run(*words)
    assert result.exit_code != 0 and message in result.stderr
    assert set(folder.iterdir()) == before


def test_names_that_promise_nothing_else_are_written():
    for name in ("m.json", "wine.model", "wine", "v1.2", os.devnull):
        assert run("update", "m.json", WINE, "-o", name).exit_code == 0
    assert bw.load("v1.2").to_dict()["n_rows"] == 3 * 178
    run("predict", "m.json", WINE, "-o", "p.tsv.gz")
    assert gzip.decompress(Path("p.tsv.gz").read_bytes()).startswith(b'"prediction"\t')


def test_the_library_heeds_endings_too():
    with pytest.raises(bw.BayeswoodError, match="not written as .svg"):
        bw.load("m.json").save("tree.svg")
    with pytest.raises(bw.BayeswoodError, match="not written as .odt"):
        bw.load("m.json").report("thesis.odt")


def test_repeated_lists_add_up():
    bans = ["--set", "forbidden=flu -> *", "--set", "forbidden=* -> flu"]
    for more in (bans, ["--forbidden", "flu -> *", *bans[2:]]):
        result = run("network", "learn", CLINIC, *more, "--json")
        arcs = json.loads(result.stdout)["arcs"]
        assert arcs and "flu" not in str(arcs) and "dropped" not in result.stderr


def test_repeated_dicts_add_up_and_other_values_warn():
    settings = ['cuts={"ash": [2]}', 'cuts={"hue": [1]}', "bins=3", "bins=4", "alpha=1", "alpha=1"]
    words = [word for setting in settings for word in ("--set", setting)]
    result = run("fit", WINE, "-t", "class", "-m", "c45", "-m", "nb", *words, "--json")
    options = json.loads(result.stdout)["options"]
    assert options["cuts"] == {"ash": [2], "hue": [1]} and options["bins"] == 4
    assert "4 is used, and 3 was dropped" in result.stderr and "alpha" not in result.stderr
    assert "--method was given more than once: 'nb' is used" in result.stderr


def test_windows_does_not_expand_quoted_words(monkeypatch):
    asked = {}
    monkeypatch.setattr(click.Group, "main", lambda self, words, **keywords: asked.update(keywords))
    command_line().main()
    assert asked == {"windows_expand_args": False}


def test_merge_expands_a_pattern_itself():
    bw.load("m.json").save("m2.json")
    assert json.loads(run("merge", "m*.json", "-o", "b.json", "--json").stdout)["n_rows"] == 356


def test_escape_codes_are_spelt_out():
    model = bw.fit("odd.csv", "y", "c45")
    printed = run("fit", "odd.csv", "-t", "y", "-m", "c45", color=True).stdout
    as_json = run("fit", "odd.csv", "-t", "y", "-m", "c45", "--json").stdout
    assert not {*"\x1b\x07\x9b"} & {*printed, *as_json, *str(model)}
    assert "\\u001b[2J" in printed and json.loads(as_json)["classes"] == list(model.classes)


def program(setup, *words, **keywords):
    script = f"import os, resource, signal, sys\n{setup}\nfrom bayeswood.__main__ import run; run()"
    keywords["env"] = os.environ | {"TMPDIR": str(Path.cwd())} | keywords.get("env", {})
    command = [sys.executable, "-B", "-c", script, *map(str, words)]
    return subprocess.run(command, stderr=subprocess.PIPE, **keywords)


def test_rows_printed_on_a_terminal_cannot_command_it():
    bw.fit("odd.csv", "y", "c45").save("odd.json")
    screen, terminal = pty.openpty()
    program("", "predict", "odd.json", "odd.csv", stdout=terminal)
    shown = os.read(screen, 4096).decode()
    for end in (screen, terminal):
        os.close(end)
    assert "Łódź" in shown and "\\u001b" in shown and "\x1b" not in shown


def test_redirected_output_is_utf8():
    words = ["fit", "odd.csv", "-t", "y", "-m", "nb", "--json"]
    done = program("", *words, stdout=subprocess.PIPE, env={"PYTHONIOENCODING": "cp1252"})
    assert "Łódź" in json.loads(done.stdout)["classes"]


@pytest.mark.parametrize("output", [[], ["-o", "p.xlsx"]])
def test_a_full_disk_is_one_message(output, folder):
    limit = "resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))"
    with Path("out").open("wb") as out:
        before = set(folder.iterdir())
        words = ["predict", "m.json", WINE, *output]
        done = program(limit, *words, stdout=out, env={"PYTHONUNBUFFERED": "1"})
    assert done.returncode == 1 and set(folder.iterdir()) == before
    assert done.stderr.startswith(b"Error: Cannot write") and done.stderr.count(b"\n") == 1


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_draft(stop, folder, monkeypatch):
    import tempfile

    from xlsxwriter.worksheet import Worksheet

    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setattr(Worksheet, "write_number", lambda *_: signal.raise_signal(stop))
    before, handler = set(folder.iterdir()), signal.signal(stop, lambda *_: None)
    try:
        result = run("predict", "m.json", WINE, "-o", "p.xlsx")
    finally:
        signal.signal(stop, handler)
    assert result.exit_code == 128 + stop and set(folder.iterdir()) == before


def test_ctrl_c_during_start_up():
    hook = "lambda what, about: what == 'import' and about[0] == 'numpy' and signal.raise_signal(2)"
    done = program(f"sys.addaudithook({hook})", "methods")
    assert (done.returncode, done.stderr) == (130, b"Interrupted.\n")
