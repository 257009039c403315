"""What several test modules share."""

import json
import re
import sqlite3
from contextlib import closing
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

import pytest
from click.testing import CliRunner

import bayeswood as bw
from bayeswood.cli import main

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
FIXTURES = ROOT / "tests" / "fixtures"
RELEASES = ROOT / "tests" / "releases"
NETWORKS = RELEASES / "94454f3" / "networks"
SHARED = ROOT.parent / "shared"

NUMERIC_SETS = [
    *("adult", "breast-w", "credit-g", "diabetes", "glass", "ionosphere", "iris", "labor"),
    *("segment-challenge", "vietnam-poverty", "wdbc", "weather.numeric", "wine"),
]
SETS = [*NUMERIC_SETS, "breast-cancer", "contact-lenses", "soybean", "vote", "weather.nominal"]


def suited(rows, target, method):
    """The rows; for the one method of two classes, with the last class joined to the first."""
    classes = sorted(rows[target].dropna().unique())
    if method != "risk-score" or len(classes) <= 2:
        return rows
    return rows.assign(**{target: rows[target].replace(classes[-1], classes[0])})


def fit_suited(rows, target, method, **options):
    return bw.fit(suited(rows, target, method), target, method, **options)


def shared(relative):
    """A path in the folder of reference data beside the checkout; skips the test without it."""
    if not SHARED.is_dir():
        pytest.skip("the reference data is not beside this checkout")
    return SHARED / relative


def reference(relative):
    return json.loads(shared(f"reference/{relative}.json").read_text(encoding="utf-8"))


def data_set(name):
    """The path of a reference data set, whose last column is the class."""
    return next(shared("data").glob(f"{name}.arff*"))


def command_line():
    """The click group of the `bayeswood` program."""
    return main


def run(*arguments, **keywords):
    """Run the command line in this process. A traceback fails the test."""
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **keywords)


def assert_same_tree(text, expected):
    """Equal text, but for leaf weights on a rounding half, which may print 0.01 apart.

    J48 rounds a threshold to six decimals, where ours is printed in full.
    """

    def rounded(match):
        short = Decimal(match[0]).quantize(Decimal("0.000001"), ROUND_HALF_UP)
        return f"{short:f}".rstrip("0").removesuffix(".")

    text = re.sub(r"(?<=[=>] )-?\d+(?:(?:\.\d+)?e-\d+|\.\d{7,})", rounded, text)
    lines, expected_lines = text.splitlines(), expected.splitlines()
    assert len(lines) == len(expected_lines)
    leaf = re.compile(r"(.*) \(([\d.]+)(?:/([\d.]+))?\)")
    for line, wanted in zip(lines, expected_lines, strict=True):
        if line != wanted:
            ours, theirs = leaf.fullmatch(line), leaf.fullmatch(wanted)
            assert ours and theirs and ours[1] == theirs[1], (line, wanted)
            for part in (2, 3):
                assert abs(float(ours[part] or -1) - float(theirs[part] or -1)) < 0.0101


def stored(frame, folder, form):
    """The path or glob of the frame, saved in that form."""
    if form == "glob":
        for number, start in enumerate(range(0, len(frame), 1100)):
            frame[start : start + 1100].to_csv(folder / f"part{number}.csv", index=False)
        return str(folder / "part*.csv")
    path = folder / f"rows.{form}"
    if form == "sqlite":
        with closing(sqlite3.connect(path)) as connection:
            frame.to_sql("rows", connection, index=False)
    elif form == "parquet":
        frame.to_parquet(path, row_group_size=700)
    else:
        frame.to_csv(path)  # with pandas's unnamed first column
    return path
