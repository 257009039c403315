"""Use an installed bayeswood as a newcomer would, in an empty folder."""

import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = shutil.which("bayeswood", path=sysconfig.get_path("scripts"))


def run(*command, folder):
    return subprocess.run(
        command, cwd=folder, check=True, stdout=subprocess.PIPE, errors="replace"
    ).stdout


with tempfile.TemporaryDirectory() as scratch:

    def bayeswood(line):
        return run(PROGRAM, *line.split(), folder=scratch)

    where = run(sys.executable, "-c", "import bayeswood; print(bayeswood.__file__)", folder=scratch)
    assert not Path(where.strip()).is_relative_to(ROOT / "src"), "this is the checkout's own copy"

    bayeswood("examples")
    comparison = bayeswood("compare examples/wine.csv --target class")
    assert "c45" in comparison, comparison
    bayeswood("fit examples/wine.csv --target class --method c45 -o wine.json --report wine.html")
    assert "<svg" in Path(scratch, "wine.html").read_text("utf-8")
    bayeswood("export wine.json --to sql -o wine.sql")
    assert "SELECT" in Path(scratch, "wine.sql").read_text("utf-8")
    bayeswood("predict wine.json examples/wine.csv -o scored.xlsx")
    assert "178" in bayeswood("describe scored.xlsx")
    bayeswood("describe examples/hogares.sav")
    run(sys.executable, "-c", "from bayeswood import *", folder=scratch)
print(f"bayeswood works from {Path(where.strip()).parent}")
