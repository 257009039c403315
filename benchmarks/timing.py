"""What the benchmarks share: the test tables, clocks, peers and the form of a result."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

DATA = Path(__file__).parent / ".data"
BAYESWOOD = [sys.executable, "-m", "bayeswood"]
ONCE = "BAYESWOOD_BENCH_ONCE"  # if this variable is set, slow work is not repeated
SLOW_SECONDS = 2
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def survey(rows, suffix=".csv", missing=0.0):
    """The path of make_table.py's survey, which is written on first use."""
    path = DATA / f"survey-{rows}-{missing}{suffix}"
    if not path.exists():
        DATA.mkdir(exist_ok=True)
        script = Path(__file__).with_name("make_table.py")
        subprocess.run(
            [sys.executable, script, str(rows), path, "--missing", str(missing)], check=True
        )
    return path


def timed(function, runs=5):
    """The median seconds of `function()`, and its result."""
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        result = function()
        seconds.append(time.perf_counter() - start)
        if _is_enough(seconds):
            break
    return statistics.median(seconds), result


def _is_enough(seconds):
    return ONCE in os.environ and min(seconds) > SLOW_SECONDS


def whole_process(command, runs=3):
    """The median seconds of a command, its peak memory in MB, and what it printed."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    seconds, peaks = [], []
    for _ in range(runs):
        # A child's peak starts from its parent's size, so a small process must be the parent.
        measured = [sys.executable, "-S", "-c", _MEASURE, *map(str, command)]
        done = subprocess.run(measured, env=environment, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        *printed, last = done.stdout.splitlines()
        seconds.append(float(last.split()[0]))
        peaks.append(int(last.split()[1]) / (1e6 if sys.platform == "darwin" else 1e3))
        if _is_enough(seconds):
            break
    return statistics.median(seconds), max(peaks), "\n".join(printed)


def weka():
    """The start of a command that runs a Weka class, if WEKA_JAR names its class path."""
    jar = os.environ.get("WEKA_JAR")
    options = ["-Xmx8g", "--add-opens=java.base/java.lang=ALL-UNNAMED"]
    return ["java", *options, "-cp", jar] if jar and shutil.which("java") else None


def rscript(package):
    """The start of a command that runs R code, if Rscript is on the path and has the package."""
    command = ["Rscript", "-e"]
    if not shutil.which("Rscript"):
        return None
    loads = subprocess.run([*command, f"library({package})"], capture_output=True)
    return None if loads.returncode else command


def report(work, ours, peers, megabytes=None):
    """Print our seconds and each peer's. `peers` is {name: (seconds or None, target ratio)}."""
    print(f"{work}: {ours:.3g} s" + (f", {megabytes:.0f} MB" if megabytes else ""))
    for name, (seconds, target) in peers.items():
        if seconds is None:
            print(f"    {name}: not installed")
            continue
        verdict = (
            ""
            if target is None
            else f" (target {target}x{'' if seconds / ours >= target else ', MISSED'})"
        )
        print(f"    {name}: {seconds:.3g} s, so we are {seconds / ours:.1f}x as fast{verdict}")
