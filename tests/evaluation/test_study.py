"""The study, against Weka and against its page in the manual."""

import re
import runpy

import pytest
from support import EXAMPLES, ROOT, data_set, reference

SCRIPT = runpy.run_path(EXAMPLES / "study.py")


@pytest.fixture(scope="module")
def tables():
    return SCRIPT["tables"](data_set("vietnam-poverty"))


def test_one_repeat_on_the_survey_gives_wekas_accuracies(tables, capsys):
    SCRIPT["study"]({"poverty": tables["poverty"]}, 1, False)
    expected = reference("nb_c45/vietnam-poverty")["cv"]
    wekas = [f"{expected[label]['accuracy']:.2%}" for label in ("nb_full", "nb_c45_tree_first")]
    assert capsys.readouterr().out.splitlines()[3].split()[2:4] == wekas


def test_the_manual_has_what_the_study_prints(tables, capsys):
    SCRIPT["study"](tables, 10, False)
    printed = capsys.readouterr().out
    blocks = re.findall(r"```text\n(.*?)```", (ROOT / "docs/study.md").read_text("utf-8"), re.S)
    results = [block for block in blocks if "study.py" not in block]
    assert results and all(block in printed for block in results)
