"""After Ctrl-C or a full disk there is one message, and the earlier file is intact."""

import os
import signal
import subprocess
import sys

import pytest

import bayeswood as bw

pytestmark = [
    pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and limits"),
    pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning"),
]

# The command runs with one function slowed, so that the signal finds it in that pass.
SLOWED = """
import sys, time
from importlib import import_module
from bayeswood.cli import main
from bayeswood.datasets import inputs
inputs.BATCH_CELLS = 60
module, name = import_module("bayeswood." + sys.argv[1]), sys.argv[2]
function = getattr(module, name)
def slowed(*arguments):
    print("started", flush=True)
    time.sleep(0.2)
    return function(*arguments)
setattr(module, name, slowed)
main(sys.argv[3:])
"""
# A limit on the size of files makes a write fail as it does on a full disk.
LIMITED = """
import resource, sys
from bayeswood.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
main(sys.argv[2:])
"""
FIT = ["fit", "rows.csv", "-t", "y", "-m", "nb", "-o", "earlier"]
PREDICT = ["predict", "model.json", "rows.csv", "-o", "earlier"]


@pytest.fixture
def folder(survey, tmp_path):
    survey.to_csv(tmp_path / "rows.csv", index=False)
    bw.fit(survey, "y", "nb").save(tmp_path / "model.json")
    (tmp_path / "earlier").write_text("as it was")
    yield tmp_path
    assert (tmp_path / "earlier").read_text() == "as it was"
    assert {path.name for path in tmp_path.iterdir()} == {"rows.csv", "model.json", "earlier"}


def started(folder, script, *words):
    command = [sys.executable, "-B", "-c", script, *words]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, cwd=folder, env=os.environ | {"TMPDIR": str(folder)}, **pipes)


@pytest.mark.parametrize(
    "words",
    [
        ["datasets.partitions", "_numbered", *FIT],
        ["datasets.source", "_measured", *FIT],
        ["api.models.answers", "_on_slice", *PREDICT],
    ],
)
def test_ctrl_c_stops_after_the_batches_under_way(folder, words):
    with started(folder, SLOWED, *words, "--memory", "1") as process:
        assert "started" in process.stdout.readline()
        process.send_signal(signal.SIGINT)
        printed, said = process.communicate()
    assert process.returncode == 130
    assert said.endswith("Interrupted. No file was changed.\n")
    assert printed.count("started") < 100  # of 273 batches


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["20000", *FIT, "--memory", "1"], "Cannot keep the rows in"),
        (["100", *FIT], "Cannot write earlier"),
        (["150000", *PREDICT, "--memory", "1"], "Cannot write earlier"),
    ],
)
def test_a_full_disk(folder, words, message):
    with started(folder, LIMITED, *words) as process:
        said = process.communicate()[1]
    assert process.returncode == 1
    assert said.splitlines()[-1].startswith(f"Error: {message}")
    assert "Traceback" not in said
