"""What an editor and a type checker know of the options."""

import re
from inspect import getmembers, isclass, isfunction, signature
from typing import get_args

import make_keywords
from mypy import api as mypy
from support import ROOT

import bayeswood as bw
from bayeswood import network

PROGRAM = """import bayeswood as bw
import numpy as np
model = bw.fit("a.csv", "y", "nb", ignore="x", id=["a", "b"], bins=5, cuts={"x": [1]}, seed=2)
bw.evaluate("a.csv", "y", folds=np.arange(9), min_leaf=2, metric="roc_auc")
bw.fit("a.csv", "y", seed="one")  # wrong
bw.fit("a.csv", "y", ignor="x")  # wrong
bw.evaluate("a.csv", "y", folds="ten")  # wrong
text: str = model.export("python")
text = model.export("onnx")  # wrong
"""


def test_the_types_are_those_of_the_declared_options():
    assert make_keywords.FILE.read_text() == make_keywords.source(), "run scripts/make_keywords.py"


def test_every_public_function_has_them():
    public = [getattr(module, name) for module in (bw, network) for name in module.__all__]
    public += [f for each in public if isclass(each) for n, f in getmembers(each) if n[0] != "_"]
    typed = {f: name for name, (_, own) in make_keywords.KEYWORDS.items() for f in own}
    for function in filter(isfunction, public):
        if options := signature(function).parameters.get("options"):
            assert get_args(options.annotation)[0].__name__ == typed[function]


def test_mypy_finds_the_mistakes_and_no_others(monkeypatch, tmp_path):
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("MYPYPATH", "src")
    (program := tmp_path / "program.py").write_text(PROGRAM)
    printed = mypy.run([str(program)])[0]
    wrong = {n for n, line in enumerate(PROGRAM.splitlines(), 1) if line.endswith("wrong")}
    assert set(map(int, re.findall(r"program.py:(\d+): error", printed))) == wrong, printed
