"""Naive Bayes against NB-C4.5, the question of Alarcón Jaimes (2015). See docs/study.md."""

from pathlib import Path

import bayeswood as bw

tables = [Path(__file__).with_name(f"{name}.csv") for name in ("iris", "wine", "breast-cancer")]
binnings = ["mdl", "equal-width", "equal-frequency"]
print(bw.study(tables, "class", ["nb", "nb-c45"], vary={"binning": binnings}, repeats=10))
