import pytest
from support import run

import bayeswood as bw

# With no smoothing, P(bad) is 0.1, 0.3, 0.5 and 0.9 for the four grades.
GRADES = [{"grade": grade} for grade in "abcd"]
LOANS = [
    {"grade": grade, "y": "bad" if n < bad else "good"}
    for grade, bad in zip("abcd", (1, 3, 5, 9), strict=True)
    for n in range(10)
]


@pytest.fixture(scope="module")
def model():
    return bw.fit(LOANS, "y", "nb", alpha=0)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["good", "good", "bad", "bad"]),
        ({"min_confidence": 0.7}, ["good", "good", None, "bad"]),
        ({"min_confidence": 0.71}, ["good", None, None, "bad"]),
        ({"min_margin": 0.5}, ["good", None, None, "bad"]),
        ({"costs": {"bad": {"good": 5}}}, ["good", "bad", "bad", "bad"]),
        ({"costs": [[0, 1], [20, 0]]}, ["good", "good", "good", "good"]),
        ({"costs": {"bad": {"good": 5}}, "min_confidence": 0.6}, ["good", "bad", None, "bad"]),
    ],
)
def test_decisions(model, options, expected):
    assert model.decide(GRADES, **options).tolist() == expected


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"costs": {"bda": {"good": 5}}}, "Did you mean 'bad'"),
        ({"costs": [[0, 1]]}, "needs 2 rows"),
        ({"min_confidence": 60}, "min_confidence cannot be 60"),
    ],
)
def test_mistakes(model, options, cause):
    with pytest.raises(bw.BayeswoodError, match=cause):
        model.decide(GRADES, **options)


def test_the_same_options_on_the_command_line(model, tmp_path):
    model.save(tmp_path / "m.json")
    (tmp_path / "new.csv").write_text("grade\na\nb\nc\nd\n")
    options = ["--min-confidence", ".6", "--costs", '{"bad": {"good": 5}}']
    lines = run("predict", tmp_path / "m.json", tmp_path / "new.csv", *options).stdout.splitlines()
    labels = [line.split(",")[0].strip('"') for line in lines[1:]]
    assert labels == ["good", "bad", "undetermined", "bad"]
