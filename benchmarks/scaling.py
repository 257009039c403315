"""How time and memory grow at ten times the rows, the columns, the levels or the classes.

python benchmarks/scaling.py [WORK]...

The time is processor time on one thread. The memory is the most that the work adds to a process
of its own, which has already made the table. Each is marked if it grows twice as much as needed.
"""

import json
import re
import sys
import time
import warnings
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pyarrow as pa
from timing import whole_process

import bayeswood as bw

BASE = {"rows": 10_000, "columns": 8, "levels": 8, "classes": 3}
# Each starts large enough that fixed costs hide no growth.
STARTS = {"rows": 100_000, "columns": 50, "levels": 300, "classes": 10}
# Each work, and where its starts differ. A card has at most 50 classes, and a risk score two.
# "text" is the default method on columns of text, whose levels are words.
WORKS = {
    "nb": {},
    "c45": {},
    "refined-nb": {},
    "card": {"classes": 5},
    "risk-score": {"classes": None},
    "logistic": {"columns": 10, "levels": 10},
    "text": {"rows": 20_000, "columns": 1, "levels": 3000},
    "tan": {},
    "predict": {},
}
OWN_BASES = {"risk-score": {"classes": 2}, "text": {"columns": 1, "levels": 3000}}
METHODS = {"text": "refined-nb", "predict": "nb"}
# A tree gets deeper with more rows; tan has a table for each pair of columns, and logistic a
# product for each pair of levels. All else needs ten times.
NEEDED = {("c45", "rows"): 15} | {
    (work, axis): 100 for work in ("tan", "logistic") for axis in ("columns", "levels")
}
LEAST_MEGABYTES = 5  # less than this is lost in the allocator's own reserves


def table_of(rows, columns, levels, classes):
    """Half numbers and half text, each a noisy view of the class."""
    rng = np.random.default_rng(0)
    labels = rng.integers(classes, size=rows)
    names = pa.array([f"level {level}" for level in range(levels)])
    arrays = {}
    for place in range(columns):
        view = rng.normal(size=classes)[labels] / (1 + place / 4) + rng.normal(size=rows)
        codes = (view * levels / 4).astype(int) % levels
        arrays[f"x{place}"] = names.take(codes) if place % 2 else view.round(3)
    return pa.table(arrays | {"class": labels})


def texts_of(rows, columns, levels, classes):
    """Twelve words a cell, by Zipf's law. A class moves a quarter of them to words of its own."""
    rng = np.random.default_rng(0)
    labels, chances = rng.integers(classes, size=rows), 1 / np.arange(1, levels + 1)
    words = np.array(["".join(each) for each in rng.choice(list(ascii_lowercase), (levels, 6))])
    arrays = {}
    for place in range(columns):
        codes = rng.choice(levels, (rows, 12), p=chances / chances.sum())
        codes[:, :3] = (codes[:, :3] + 7 * labels[:, None]) % levels
        arrays[f"x{place}"] = list(map(" ".join, words[codes].tolist()))
    return pa.table(arrays | {"class": labels})


def megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1e3


def measure_here(work, shape):
    """Print the seconds and added megabytes of one piece of work."""
    warnings.simplefilter("ignore")
    table, method = (texts_of if work == "text" else table_of)(**shape), METHODS.get(work, work)
    bw.fit(table[:200], "class", method)  # so that imports are not counted
    model = bw.fit(table[: BASE["rows"]], "class", method) if work == "predict" else None
    on_linux = sys.platform == "linux"
    if on_linux:
        Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    before, start = on_linux and megabytes("VmRSS"), time.process_time()
    if model:
        model.predict_proba(table)
    else:
        bw.fit(table, "class", method, threads=1)
    print(time.process_time() - start, (on_linux and megabytes("VmHWM") - before) or 0)


def measure(work, shape):
    printed = whole_process([sys.executable, __file__, "--here", work, json.dumps(shape)], runs=1)
    return tuple(map(float, printed[2].split()))


def main(works):
    for work in works:
        print(work)
        base = BASE | OWN_BASES.get(work, {})
        for axis, size in (STARTS | WORKS[work]).items():
            if size is None:
                continue
            seconds, memory = measure(work, base | {axis: size})
            longer, larger = measure(work, base | {axis: 10 * size})
            growth = max(longer / seconds, larger / max(memory, LEAST_MEGABYTES))
            needed = NEEDED.get((work, axis), 10)
            print(
                f"    {size:,} to {10 * size:,} {axis}: {seconds:.3g} to {longer:.3g} s, "
                f"{memory:.0f} to {larger:.0f} MB; {growth:.1f}x "
                f"(needs up to {needed}x{', MISSED' if growth > 2 * needed else ''})",
                flush=True,
            )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--here"]:
        measure_here(sys.argv[2], json.loads(sys.argv[3]))
    else:
        main(sys.argv[1:] or WORKS)
