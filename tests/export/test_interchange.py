"""What PMML and ONNX promise besides the law of exports."""

import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from export.interchange import EVALUATORS, onnx_session, pmml_outputs
from export.test_agreement import assert_agreement, random_sums, schema_of
from export.test_cards import card_of
from support import run

import bayeswood as bw
from bayeswood.cards.model.conditions import Condition, Slope
from bayeswood.schema.columns import Column

every_evaluator = pytest.mark.parametrize("evaluator", EVALUATORS)


def sums_of(*columns):
    return random_sums(schema_of(*columns), [(column.name,) for column in columns])


def test_the_command_writes_what_the_library_gives(tmp_path):
    model = sums_of(Column("año", ("sí", "a\nb")))
    model.save(saved := tmp_path / "model.json")
    for name, expected in {
        "pmml": model.export("pmml").encode(),
        "onnx": model.export("onnx"),
    }.items():
        assert run("export", saved, "--to", name, "-o", tmp_path / f"m.{name}").exit_code == 0
        assert (tmp_path / f"m.{name}").read_bytes() == expected


@pytest.mark.parametrize(
    ("language", "column", "message"),
    [
        ("pmml", Column("u", ("a\x1bb",)), r"starts 'a\\x1b' has a control character"),
        ("onnx", Column("probabilities", ("a",)), "cannot have the name 'probabilities'"),
        ("onnx", Column("", ("a",)), "cannot have the name ''"),
    ],
)
def test_what_a_format_cannot_hold_is_named(language, column, message):
    with pytest.raises(bw.BayeswoodError, match=message):
        sums_of(column).export(language)


def test_a_missing_extra_gives_its_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    for name in [each for each in sys.modules if each.startswith("bayeswood.export.onnx")]:
        monkeypatch.delitem(sys.modules, name)
    with pytest.raises(bw.BayeswoodError, match=r"pip install 'bayeswood\[onnx\]'"):
        sums_of(Column("u", ("a",))).export("onnx")


def test_onnx_has_an_input_for_each_attribute_and_takes_no_rows():
    columns = Column("bw0", cuts=(1.0,)), Column("u", (1, 2)), Column("d", cuts=(9.0,), date="ymd")
    session = onnx_session(sums_of(*columns).export("onnx"))
    assert [(each.name, each.type, each.shape) for each in session.get_inputs()] == [
        ("bw0", "tensor(double)", ["rows", 1]),
        ("u", "tensor(string)", ["rows", 1]),
        ("d", "tensor(string)", ["rows", 1]),
    ]
    texts = np.empty((0, 1), object)
    (found,) = session.run(None, {"bw0": np.empty((0, 1)), "u": texts, "d": texts})
    assert found.shape == (0, 3)


def test_onnx_finds_each_of_many_levels_in_another_case(request):
    levels = tuple(f"Área {n}" for n in range(700))
    rows = [{"u": f" {level.upper()}"} for level in (*levels[::9], "Área 700")]
    with pytest.warns(bw.BayeswoodWarning):
        assert_agreement("onnx", {"many": (sums_of(Column("u", levels, fold=True)), rows)}, request)


@every_evaluator
def test_reason_codes_rank_the_points_lost(evaluator):
    columns = [Column("x", special=(-9.0,)), Column("u", tuple("pqr")), Column("z")]
    parts = [Slope("x", 0.0, 1.0, 3), [Condition("u", (0,))], [Condition("z", above=1.0)]]
    card = card_of(columns, parts)
    assert ElementTree.fromstring(card.export("pmml")).find("{*}Scorecard") is not None
    real = {"x": [0.0, 1.0, 3.0], "u": ["p", "q"], "z": [1.0, 2.0]}
    rows = [{}, {"x": -9.0}]
    rows += [{"x": x, "u": u, "z": z} for x in real["x"] for u in real["u"] for z in real["z"]]

    def points(row):
        good = card.predict_one(row)["good"]
        return round(20 * np.log2(good / (1 - good)))

    found = pmml_outputs(card, rows, ["reason_1", "reason_2", "reason_3"], evaluator)
    for row, reasons in zip(rows, found, strict=True):
        lost = {n: max(points(row | {n: v}) for v in real[n]) - points(row) for n in real}
        expected = sorted((name for name in lost if lost[name] > 0), key=lambda n: -lost[n])
        assert list(filter(None, reasons)) == expected, row


@every_evaluator
def test_an_output_gives_way_to_an_attribute_of_its_name(evaluator):
    card = card_of([Column("score")], [[Condition("score", above=0.0)]])
    with pytest.warns(bw.BayeswoodWarning, match="'score' is named 'score_'"):
        found = pmml_outputs(card, [{"score": 1.0}], ["score_"], evaluator)
    assert found == [[sum(line.points[1] for line in card._predictor.lines)]]
