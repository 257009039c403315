"""A decision has one list of reasons, wherever it is made."""

import json
import re
from datetime import date
from functools import cache

import numpy as np
import pandas as pd
import pytest
from export import runners
from export.interchange import EVALUATORS, pmml_outputs
from export.test_cards import card_of
from export.warehouses import TRANSLATED, WAREHOUSES, run_in_warehouse
from msgspec.structs import replace

import bayeswood as bw
from bayeswood.cards.model.conditions import Condition, Slope
from bayeswood.cards.model.scale import TotalRows
from bayeswood.schema.columns import Column
from bayeswood.web.model_file import Served

HOMES = ("own", 'it\'s "rent"', "año\\")
VALUES = {
    "age": [18.0, 25.5, 31.0, 47.25, 70.0, 1234567.89, 0.1],
    "home": list(HOMES),
    "debt": [-3.5, 0.0, 2.0, 10.0],
    "since": [date(1999, 12, 31), date(2000, 2, 29), date(2021, 1, 1), date(2100, 3, 1)],
    "hour": ["00:05", "09:30:15", "23:00"],
    "kids": [0, 1, 2],
}
SENTENCES = [
    'It\'s too "young"; -- really */ ?> ??/',
    "</script> <b>año</b> & ${x} {{ y }} [1] %s",
    "two\nlines \\",
    "Since when",
    "Too late",
    "Children",
]
CODES = pd.DataFrame(
    {"attribute": list(VALUES), "code": ["007", "R'2", "3", "4", "5", "6"], "sentence": SENTENCES}
)
KINDS = ("reason", "reason_code", "reason_text")
MOST = 4
NAMES = [f"{kind}_{rank}" for rank in range(1, MOST + 1) for kind in KINDS]


@cache
def card():
    columns = [
        Column("age"),
        Column("home", HOMES),
        Column("debt", special=(-9.0,)),
        Column("since", date="ymd"),
        Column("hour", clock=True),
        Column("kids", (0, 1, 2)),
    ]
    old, owns = Condition("age", above=30.0), Condition("home", (0,))
    parts = [
        Slope("age", 20.0, 10.0, 3),
        [Condition("home", (1,), missing=True)],
        [Condition("debt", above=1.0)],
        [Condition("debt", special=-9.0)],
        [Condition("since", below=11_000.0)],
        [Condition("since", at_least=20_000.0)],
        [Condition("hour", below=0.5)],
        [Condition("kids", (2,))],
        [old, owns],
        [owns, Condition("debt", up_to=0.0)],
        [Condition("age", up_to=40.0), Condition("debt", above=5.0), Condition("kids", (0,))],
    ]
    return card_of(columns, parts)


@cache
def rows():
    rng = np.random.default_rng(0)
    choices = {name: [*own, None] for name, own in VALUES.items()}
    choices["debt"].append(-9.0)
    return [{name: own[rng.integers(len(own))] for name, own in choices.items()} for _ in range(80)]


@cache
def cutoff():
    return float(np.median(card().scorecard().score(rows()))) - 0.5


def options():
    return {"cutoff": cutoff(), "reasons": MOST, "reason_codes": CODES}


def predicted(**given):
    return card().predict_table(rows(), **given).to_pylist()


def lists(answer):
    """The label, and then the reasons, their codes and their sentences."""
    ranks = range(1, MOST + 1)
    found = ([text for rank in ranks if (text := answer[f"{kind}_{rank}"])] for kind in KINDS)
    return [answer["prediction"], *found]


def test_a_decline_is_explained_by_what_another_value_would_have_gained():
    score, answers = card().scorecard().score, predicted(**options())
    own = card_of(card()._schema.attributes, [])._predictor  # the card, less its rules
    lines = tuple(line for line in card()._predictor.lines if len(line.parts) < 2)
    own = bw.Model(replace(card()._fitted, predictor=replace(own, members=(lines,))))
    own, gains = own.scorecard().score, {}
    for name, values in VALUES.items():
        changed = [[row | {name: value} for row in rows()] for value in values]
        gained = np.array(list(map(score, changed))) - score(rows())
        alone = np.array(list(map(own, changed))) - own(rows())
        is_top = alone == alone.max(axis=0)
        is_beaten = (alone.max(axis=0) > 0) | ((gained > 0) & is_top).any(axis=0)
        gains[name] = gained.max(axis=0) * is_beaten
    declined = [n for n, answer in enumerate(answers) if answer["prediction"] == "bad"]
    assert len(declined) > 30
    assert {code for answer in answers for code in lists(answer)[2]} == set(CODES.code)
    table = CODES.set_index("attribute")
    for n in declined:
        names = sorted((x for x in gains if gains[x][n] > 0), key=lambda x: -gains[x][n])[:MOST]
        _, reasons, codes, texts = lists(answers[n])
        assert [reason.split(" = ")[0] for reason in reasons] == names
        assert (codes, texts) == (list(table.code[names]), list(table.sentence[names]))


def test_only_a_decline_has_codes_and_sentences():
    answers = list(map(lists, predicted(**options())))
    assert any(reasons for label, reasons, *_ in answers if label == "good")
    for label, reasons, codes, texts in answers:
        assert len(codes) == len(texts) == (len(reasons) if label == "bad" else 0)


def test_on_a_risk_score_only_the_event_has_codes(request):
    scale = replace(card()._predictor.scale, totals=(TotalRows(0, 2.0, 1.0, 2.0),))
    risk = bw.Model(replace(card()._fitted, predictor=replace(card()._predictor, scale=scale)))
    names, cases = list(VALUES), rows()
    scores = np.asarray(risk.scorecard().score(cases))
    given = options() | {"reasons": 1}
    answers = risk.predict_table(cases, **given)
    codes = answers["reason_code_1"].to_pylist()
    has_reason = np.array(answers["reason_1"].to_pylist()) != ""
    assert has_reason[scores < cutoff()].any() and any(codes)
    assert list(map(bool, codes)) == (has_reason & (scores > cutoff())).tolist()
    exec(risk.export("python", **given), module := {})
    assert ["".join(module["reason_codes"](row)) for row in cases] == codes
    with runners.connect("sqlite", request) as connection:
        runners.load(connection, cases, names)
        assert [row[-2] for row in connection.execute(risk.export("sql", **given))] == codes


def test_an_accepted_row_has_what_lifts_it_above_the_average():
    x = Column("x", ("low", "high"))
    model = card_of([x], [[Condition("x", (0,))]])  # which half of the rows met
    scores = dict(zip(x.levels, model.scorecard().score({"x": list(x.levels)}), strict=True))
    worse, better = sorted(scores, key=scores.get)
    answers = model.predict_table({"x": [worse, better]}, cutoff=0, reasons=1)
    assert answers["reason_1"].to_pylist() == ["", f"x = {better}"]


def test_a_clean_record_is_no_reason_though_a_rule_favours_another(request):
    late, owns = Condition("late", above=0.0), Condition("home", (0,))
    model = card_of([Column("late"), Column("home", HOMES)], [[late], [late, owns]])
    points = zip(model._predictor.lines, (500, -10, 30), strict=True)
    lines = tuple(replace(line, points=(0, each)) for line, each in points)
    model = bw.Model(replace(model._fitted, predictor=replace(model._predictor, members=(lines,))))
    cases = [{"late": 0, "home": "own"}, {"late": 1, "home": HOMES[1]}]
    expected = [("", ""), (f"home = {HOMES[1]}", "late = 1")]
    answers = model.predict_table(cases, cutoff=600, reasons=2).to_pylist()
    assert [(each["reason_1"], each["reason_2"]) for each in answers] == expected
    with runners.connect("sqlite", request) as connection:
        runners.load(connection, cases, ["late", "home"])
        found = connection.execute(model.export("sql", cutoff=600, reasons=2))
        assert [row[-2:] for row in found] == expected


def test_the_same_decision_has_the_same_reasons():
    plain = predicted(reasons=MOST, with_score=True)
    assert {answer["prediction"] for answer in plain} == {"bad", "good"}
    turn = min(answer["score"] for answer in plain if answer["prediction"] == "good")
    assert predicted(reasons=MOST, cutoff=turn) == plain


def in_python(given, request):
    exec(card().export("python", **given), module := {})
    calls = ("predict", "reasons", "reason_codes", "reason_texts")
    return [[module[name](row) for name in calls] for row in rows()]


def in_javascript(given, request):
    folder, calls = (
        request.getfixturevalue("tmp_path"),
        "predict, reasons, reasonCodes, reasonTexts",
    )
    answers = f"{json.dumps(rows(), default=str)}.map((row) => [{calls}].map((f) => f(row)))"
    source = card().export("javascript", **given)
    assert "</script" not in source
    (folder / "m.mjs").write_bytes(f"{source}\nconsole.log(JSON.stringify({answers}));".encode())
    return json.loads(runners.run_in(folder, "node", "m.mjs"))


def texts_of(row):
    return [(name, str(value)) for name, value in row.items() if value is not None]


def parted(output):
    """Rows end in \\1, their lists in \\2, and each text in \\3."""
    answers = [[own.split("\3")[:-1] for own in row.split("\2")] for row in output.split("\1")[:-1]]
    return [[label, *rest] for (label,), *rest in answers]


def in_csharp(given, request):
    folder = request.getfixturevalue("tmp_path")
    cells = (", ".join(f'["{n}"] = {json.dumps(v)}' for n, v in texts_of(row)) for row in rows())
    calls = "".join(f"Say(new Row {{ {each} }});\n" for each in cells)
    driver = r"""
    using System; using System.Linq; using System.Globalization;
    using Row = System.Collections.Generic.Dictionary<string, object>;
    static class Driver {
      static void Say(Row r) {
        var all = new[] {new[] {M.Predict(r)}, M.Reasons(r), M.ReasonCodes(r), M.ReasonTexts(r)};
        var texts = all.Select(own => string.Concat(own.Select(text => text + "\u0003")));
        Console.Write(string.Join("\u0002", texts) + "\u0001");
      }
      static void Main() {
        Console.OutputEncoding = new System.Text.UTF8Encoding(false);
        CultureInfo.CurrentCulture = new CultureInfo("es-ES");
        CALLS } }"""
    (folder / "driver.cs").write_text(driver.replace("CALLS", calls))
    (folder / "m.cs").write_bytes(card().export("csharp", name="m", **given).encode())
    runners.run_in(folder, "mcs", "-langversion:6", "-warnaserror", "driver.cs", "m.cs")
    return parted(runners.run_in(folder, "mono", "driver.exe"))


def in_c(given, request):
    folder, calls = request.getfixturevalue("tmp_path"), ""
    for own in map(texts_of, rows()):
        fields = "".join(f'{{"{n}", {json.dumps(v, ensure_ascii=False)}, 0}}, ' for n, v in own)
        calls += f"say((m_field[]){{{fields}}}, {len(own)});\n"
    driver = r"""
    #include <stdio.h>
    #define M_HEADER
    #include "m.c"
    #define EACH(field) putchar(2); for (int i = 0; i < n; i++) put(found[i].field);
    static void put(const char *text) { if (text) printf("%s\3", text); }
    static void say(const m_field *row, size_t size) {
      double p[2]; m_reason found[M_N_REASONS]; int n = m_reasons(row, size, found);
      printf("%s\3", m_classes[m_predict_proba(row, size, p)]);
      EACH(reason)
      EACH(code)
      EACH(text)
      putchar(1);
    }
    int main(void) { CALLS return 0; }"""
    (folder / "driver.c").write_bytes(driver.replace("CALLS", calls).encode())
    (folder / "m.c").write_bytes(card().export("c", name="m", **given).encode())
    runners.run_in(folder, *runners.GCC, "driver.c", "m.c", "-o", "driver", "-lm")
    return parted(runners.run_in(folder, str(folder / "driver")))


def in_server(given, request):
    card().save(path := request.getfixturevalue("tmp_path") / "card.json")
    answers = Served(path, given).answerer(b"").predict(json.loads(json.dumps(rows(), default=str)))
    keys = ("reasons", "reason_codes", "reason_texts")
    return [[each.get("decision", each["prediction"]), *map(each.get, keys)] for each in answers]


def in_sql(target, given, request):
    names = list(predicted(**given, with_score=True)[0])
    if target not in runners.DATABASES:
        (found,) = run_in_warehouse(target, [(card(), rows())], request, **given)
        return [lists(dict(zip(names, row, strict=True))) for row in found]
    with runners.connect(target, request) as connection:
        runners.load(connection, rows(), list(VALUES))
        cursor = connection.execute(card().export("sql", **given))
        assert [each[0] for each in cursor.description] == names
        return [lists(dict(zip(names, row, strict=True))) for row in cursor.fetchall()]


@pytest.mark.parametrize(
    ("target", "has_cutoff"),
    [
        *((each, True) for each in ("server", *runners.PROGRAMS, *runners.DATABASES, *EVALUATORS)),
        *((each, True) for each in (*WAREHOUSES, *TRANSLATED)),
        *((each, False) for each in ("server", "python", "sqlite", "pmml4s")),
    ],
)
def test_every_output_gives_the_reasons_of_predict(target, has_cutoff, request):
    given = options() | ({} if has_cutoff else {"cutoff": None})
    expected = list(map(lists, predicted(**given)))
    if target in EVALUATORS:  # which name the attribute, without its value
        names = ["prediction", *NAMES]
        outputs = pmml_outputs(card(), rows(), names, target, **given)
        found = [lists(dict(zip(names, row, strict=True))) for row in outputs]
        for answer in expected:
            answer[1] = [reason.split(" = ")[0] for reason in answer[1]]
    elif run := globals().get(f"in_{target}"):
        found = run(given, request)
    else:
        found = in_sql(target, given, request)
    assert found == expected


def test_a_row_that_sql_cannot_read_has_no_decision(request):
    with runners.connect("sqlite", request) as connection:
        runners.load(connection, [rows()[0] | {"age": "old"}], list(VALUES))
        assert set(connection.execute(card().export("sql", **options())).fetchone()) == {None}


@pytest.mark.parametrize("language", ["sql", "pmml", "python"])
def test_an_export_says_at_which_total_it_decides(language):
    assert "good from 540 points, and bad below." in card().export(language, cutoff=539.5)


def test_a_request_cannot_name_a_file_of_codes(tmp_path):
    card().save(tmp_path / "card.json")
    with pytest.raises(bw.BayeswoodError, match="option 'reason_codes'"):
        Served(tmp_path / "card.json", {}).answerer(b"reasons=1&reason_codes=codes.csv")


@pytest.mark.parametrize(
    ("ending", "headings"),
    [("csv", ["Attribute", "Code", "Sentence"]), ("xlsx", ["variable", "código", "carta"])],
)
def test_codes_come_from_any_file_as_they_are_written(ending, headings, tmp_path):
    table = CODES.assign(code=["007", "01", "1.50", "10", "2", "3"], sentence=[*"aAbcde"])
    named, path = table.set_axis(headings, axis=1), tmp_path / f"codes.{ending}"
    (named.to_csv if ending == "csv" else named.to_excel)(path, index=False)
    assert predicted(reasons=6, reason_codes=path) == predicted(reasons=6, reason_codes=table)


def test_an_attribute_without_a_code_is_named():
    with pytest.warns(bw.BayeswoodWarning) as caught:
        answers = predicted(**options() | {"reason_codes": CODES.replace("age", "agee")})
    assert re.search("'agee'.*no row for 'age'", " ".join(str(each.message) for each in caught))
    declined = (lists(each)[1:3] for each in answers if each["prediction"] == "bad")
    pairs = (pair for own in declined for pair in zip(*own, strict=True))
    assert {code for reason, code in pairs if reason.startswith("age")} == {"age"}


@pytest.mark.parametrize(
    ("language", "given", "cause"),
    [
        ("onnx", {"cutoff": 500}, "Leave it out to export to onnx"),
        ("xlsx", {"reasons": 2}, "Leave it out to export to xlsx"),
        ("sql", {"reason_codes": CODES}, "Say how many"),
        ("sql", {"reasons": 1, "reason_codes": CODES[["attribute", "code"]]}, "need the columns"),
        ("sql", {"reasons": 1, "reason_codes": CODES.replace("home", "age")}, "two rows for 'age'"),
        ("sql", {"reasons": 1, "reason_codes": CODES.replace("007", "")}, "'age' has an empty"),
    ],
)
def test_what_cannot_be_done_is_refused(language, given, cause):
    with pytest.raises(bw.BayeswoodError, match=cause):
        card().export(language, **given)


def test_another_method_is_refused_by_name():
    model = bw.fit([{"x": x, "y": x} for x in "ab" * 5], "y", "nb")
    with pytest.raises(bw.BayeswoodError, match="this is a nb model"):
        model.export("sql", reasons=2)
