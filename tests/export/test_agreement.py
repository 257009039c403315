"""The law of exports: run for real, each gives the library's answer to 1e-9."""

import math
import os
from datetime import date, timedelta
from functools import cache
from itertools import product
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest
from export.interchange import EVALUATORS, FORMATS, can_be_given
from export.runners import DATABASES, PROGRAMS, javascript_result, run_jobs, score_names
from export.warehouses import WAREHOUSES
from methods.test_laws import TAKING_SPECIAL, households, with_codes
from models.factors.test_missing_parents import has_parent_to_sum_out
from models.factors.test_rule_tables import deep_households
from msgspec.structs import replace
from numpy.testing import assert_allclose
from support import fit_suited

import bayeswood as bw
from bayeswood.cards.model.lines import line_kernel
from bayeswood.methods import NAMES
from bayeswood.models.factors.factor import Factor
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.saving.file import Fitted
from bayeswood.models.trees.tree import Tree
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.roles import Roles

every_target = pytest.mark.parametrize("target", [*PROGRAMS, *DATABASES, *WAREHOUSES, *FORMATS])
pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")

# The jobs that a dialect refuses, with words of its reason.
REFUSED = {
    **{"kernel": "kernel density", "weka": "weka density", "mixed densities": "kernel density"},
    **dict.fromkeys(("awkward", "awkward, two classes", "awkward tree"), "cannot have the name"),
    "deep": "deep, as its limit",
}
AWKWARD = (
    *("it's", 'say "no"', "año ñ Ü", "two\nlines", "car\rriage", "-- dash", "/* a */", "// b"),
    *("</script>", "<!--<script>", "back\\", "??/", "select", "__proto__", "constructor", "# c"),
    *("{{ x }} %% if", "${x} `y`", "%s :z ?", "a;b", "\u2028\u202e\x85", "😀", '"""\''),
    *("row_id", "\\u000a", "coding: rot13"),
)


def scores_of(model, row):
    """A card's points; any other model's export gives none."""
    if not score_names(model):
        return []
    card = model._predictor
    times = line_kernel(card.schema, card.lines).times(model._coder.cells(row, False))[:, 0]
    totals = times @ np.array([line.points for line in card.lines])
    return totals.tolist() if card.scale.good is None else [totals[card.scale.good]]


def held_by(target, jobs):
    """The rows that typed inputs can be given, of the models that the format does not refuse."""
    held = {}
    for name, (model, rows) in jobs.items():
        if name.startswith("NA as a level"):
            reason = "empty text as a level"
        elif target in EVALUATORS and len(model.classes) == 1:
            reason = "PMML needs two"
        else:
            if rows := [row for row in rows if can_be_given(model, row)]:
                held[name] = model, rows
            continue
        with pytest.raises(bw.BayeswoodError, match=reason):
            model.export("pmml" if target in EVALUATORS else target)
    return held


def library_answer(model, row):
    """Only in a table does the library take a number for a date."""
    dated = (column.name for column in model._predictor.schema.columns if column.date)
    if any(isinstance(row.get(name), float) for name in dated):
        return np.asarray(model.predict_proba([row]))[0]
    return np.array([*model.predict_one(row).values()])


def assert_agreement(target, jobs, request):
    if target in WAREHOUSES:
        for name in jobs.keys() & REFUSED.keys():
            with pytest.raises(bw.BayeswoodError, match=REFUSED[name]):
                jobs[name][0].export("sql", dialect=target)
        jobs = {name: job for name, job in jobs.items() if name not in REFUSED}
    if target in FORMATS:
        jobs = held_by(target, jobs)
    answers = run_jobs(target, list(jobs.values()), request)
    for (name, (model, rows)), found in zip(jobs.items(), answers, strict=True):
        assert len(found) == len(rows), name
        for row, answer in zip(rows, found, strict=True):
            context = f"{name}: {str(row)[:300]}"
            expected = library_answer(model, row)
            may_have_gaps = target not in PROGRAMS and name != "dates as days"
            if may_have_gaps and has_parent_to_sum_out(model, row):
                assert answer is None, context
                continue
            assert answer is not None, context
            probabilities, scores = answer[1 : 1 + len(expected)], answer[1 + len(expected) :]
            assert_allclose(probabilities, expected, rtol=0, atol=1e-9, err_msg=context)
            assert list(scores) == ([] if target == "onnx" else scores_of(model, row)), context
            first_best = np.flatnonzero(expected >= expected.max() - 1e-9)[0]
            assert answer[0] == str(model.classes[first_best]), context


def model_of(predictor):
    return bw.Model(Fitted("made-up", {}, 1, Roles(), 1, (*predictor.schema.places,), predictor))


def schema_of(*columns, classes=("a", "b", "c")):
    return Schema((*columns, Column("y", classes)), "y")


def random_sums(schema, *members, impossible=0.0):
    """A model with a random table over each scope of each member."""
    rng = np.random.default_rng(0)

    def factor(scope):
        shape = [*(schema[name].size + 1 for name in scope), len(schema.classes)]
        table = np.where(rng.random(shape) < impossible, -np.inf, rng.normal(size=shape))
        return Factor((*scope, "y"), table)

    prior = rng.dirichlet(np.ones(len(schema.classes)))
    return model_of(FactorModel(schema, tuple(tuple(map(factor, m)) for m in members), prior))


def tree_of(schema, column, n_children, threshold=None, first_route=None, routes=(), empty=()):
    weights = np.random.default_rng(0).random((len(column), len(schema.classes)))
    weights[list(empty)] = 0
    first_route = [-1] * len(column) if first_route is None else first_route
    column, n_children, first_route, routes = (
        np.array(each, np.int32) for each in (column, n_children, first_route, routes)
    )
    threshold = np.zeros(len(column)) if threshold is None else np.array(threshold, float)
    return model_of(Tree(schema, column, threshold, n_children, first_route, routes, weights))


def around(numbers):
    return [math.nextafter(x, toward) for x in numbers for toward in (-math.inf, x, math.inf)]


def probing_rows(model, n_rows=30):
    """Ordinary rows; then each attribute missing, unseen, extreme, and on and beside every cut."""
    ordinary = households(n_rows, seed=1).drop(columns="welfare").to_dict("records")
    rows = [{}, *({k: v for k, v in row.items() if v == v} for row in ordinary)]
    tree = model._predictor
    for place, column in enumerate(model._schema.attributes):
        values = [None, "unseen"]
        if column.kind.is_quantity:
            cuts = column.cuts or (
                tree.threshold[tree.column == place] if isinstance(tree, Tree) else ()
            )
            values = [
                math.nan,
                math.inf,
                -math.inf,
                1e200,
                -50.0,
                5e-324,
                *around(map(float, cuts)),
            ]
        for n, value in enumerate(values):
            rows += [{column.name: value}, {**rows[1 + n % n_rows], column.name: value}]
    return rows


@cache
def every_method():
    train = households()
    models = {name: fit_suited(train, "welfare", name) for name in NAMES if name != "lbr"}
    for density in ("gaussian", "kernel", "poisson", "weka"):
        models[density] = bw.fit(train, "welfare", "nb", density=density)
    mixed = {"income": "kernel", "size": "poisson", "luck": "weka"}
    models["mixed densities"] = bw.fit(train, "welfare", "nb", density=mixed)
    models["flat"] = bw.fit(train.assign(luck=0.0), "welfare", "nb", density="gaussian")
    endless = train.assign(luck=train["luck"].mask(train["luck"] > 0.95, np.inf))
    models["held line"] = bw.fit(endless, "welfare", "logistic")
    models["unsmoothed"] = bw.fit(train[:12], "welfare", "nb", alpha=0)
    for method in ("nb", "c45"):
        models[f"{method}, one class"] = bw.fit(train.assign(welfare=7), "welfare", method)
    models["rules"] = bw.fit(deep_households(), "welfare", bins=6)
    jobs = {name: (model, probing_rows(model)) for name, model in models.items()}
    step = next(t.step for t in models["weka"]._predictor.members[0] if t.attributes == ("size",))
    jobs["weka"][1].extend({"size": halves * step / 2} for halves in range(-70, 70))
    return jobs


@every_target
def test_every_method(target, request):
    assert_agreement(target, every_method(), request)


@cache
def special_codes():
    train, special = with_codes(households()), {"income": [-9, 1, 0.1], "size": 0}
    methods = [name for name in TAKING_SPECIAL if name != "lbr"]
    models = {name: fit_suited(train, "welfare", name, special=special) for name in methods}
    models["one bin"] = bw.fit(train, "welfare", "nb", special=special, bins=1)
    models["on a cut"] = bw.fit(train, "welfare", "nb", special=special, cuts={"income": [1]})
    codes = [{"income": x} for x in around([-9.0, 1.0, 0.1])] + [{"size": 0.0}, {"size": -0.0}]
    return {name: (model, probing_rows(model) + codes) for name, model in models.items()}


@every_target
def test_special_codes(target, request):
    assert_agreement(target, special_codes(), request)


@cache
def odd_shapes():
    cuts = (-1e-7, 0.0, 0.1 + 0.2, 2 / 3, 5.0, 1e22)
    x, u = Column("x", cuts=cuts, cuts_going_up=(0.0, 5.0)), Column("u", tuple("pqrs"))
    schema = schema_of(x, u, Column("one bin", cuts=()))
    grid = [{"x": x, "u": u} for x, u in product([None, *around(cuts)], [None, *"pqrsz"])]
    members = ([(), ("x",), ("u", "x"), ("one bin",)], [("x", "u")], [(), ("u",)])
    # Some classes are ahead by less than a tie, and the last scores underflow.
    close = [[0, 0, 0], [0, 1e-10, 2e-10], [-1, 0, 1e-10], [0, 1e-7, 0], [-800, -1600, -745]]
    tied = Factor(("u", "y"), np.array(close))
    routes = [1, -1, 0, 1, 2, 0, 0, 1, -1, -1, 0, 1, 0, 0, 1, 1, -1, 1]
    return {
        "average": (random_sums(schema, *members, impossible=0.5), grid),
        "ruled out": (random_sums(schema, members[0], impossible=0.3), grid),
        "no terms": (random_sums(schema_of(classes=(False, True)), []), [{}, {}]),
        "ties": (model_of(FactorModel(schema, ((tied,),), np.ones(3) / 3)), grid[:6]),
        "routes": (
            tree_of(
                schema,
                column=[1, 0, 1, 0, *[-1] * 11],
                n_children=[3, 2, 2, 7, *[0] * 11],
                first_route=[0, 10, 5, *[-1] * 12],
                routes=routes,
                empty=[9],
            ),
            grid,
        ),
    }


@every_target
def test_odd_shapes(target, request):
    assert_agreement(target, odd_shapes(), request)


@cache
def raw_values():
    days = [date(1900, 3, 1), date(1969, 12, 31), date(2000, 2, 29), date(2024, 1, 31)]
    near = [day + timedelta(shift) for day in days for shift in (-1, 0, 1)]
    cuts = tuple((day - date(1970, 1, 1)).days + shift for day in days for shift in (-0.5, 0.5))
    amount = Column("v", cuts=(0.5, 1.5, 100.0), missing=(99, "No sé"), missing_ranges=((-9, -7),))
    codes = Column("v", (1, 2, 2.5, 0, 9007199254740993), level_labels=("Sí", "No", "", "", ""))
    cases = {
        "numbers as text": (
            amount,
            ["1.5", " 1.6 ", "+2e2", "-.5", "5.", "99", "-8.0", "-inf", "inf"],
        ),
        "missing as text": (
            amount,
            ["", " ", "?", "NA", ".", "-", "—", "\\N", "NO SÉ ", "no sé", "1"],
        ),
        "missing codes": (amount, [99.0, -9.0, -7.0, *around([-9.0, -7.0]), 98.0]),
        "whole numbers": (amount, [0, 1, 99, 100, 101, -8]),
        "codes": (codes, [1, 2, 3, 0, 9007199254740993, 9007199254740995]),
        "codes as floats": (codes, [1.0, 2.5, -0.0, 2.6, math.nan, math.inf]),
        "codes as text": (
            codes,
            [
                "1",
                "01",
                "2.50",
                " 2 ",
                "1e0",
                "Sí",
                "No",
                "no",
                "true",
                "FALSE",
                "VERDADERO",
                "falso",
            ],
        ),
        "almost codes": (codes, ["1-2", "e1", "1e", "1.2.3", "0x1", "1 2", "", ".", "1,0", "1_0"]),
        "texts of codes": (
            Column("v", ("1", "01", "2.0", "x")),
            ["1", "01", "001", "2", "x", "X", " x"],
        ),
        "truth": (Column("v", (False, True)), [True, False, None]),
        "truth in Spanish": (Column("v", ("FALSO", "VERDADERO")), [True, False]),
        "hard space": (Column("v", ("La Paz", "Lima"), fold=True), ["LA\u00a0PAZ", "lima"]),
        "blanks round a level": (
            Column("v", ("clay", "sand"), fold=True),
            [f"{blank}clay{blank}" for blank in BLANKS],
        ),
        "blanks round a number": (amount, [f"{blank}1.6{blank}" for blank in BLANKS]),
        "truth as a word": (Column("v", ("FALSE", "TRUE")), [True, False]),
        "NA as a level": (Column("v", ("NA", "", "EU", "nan")), ["NA", "", "?", None, "nan"]),
        "folded": (
            Column("v", ("Urbano", "Área Rural", "ÑUBLE", "straße"), fold=True),
            [
                " urbano ",
                "URBANO",
                "Área Rural",
                "ÁREA RURAL",
                "a\u0301rea rural",
                "ñuble",
                "STRASSE",
            ],
        ),
        "dates": (Column("v", cuts=cuts, date="ymd"), [*near, None]),
        "dates as text": (
            Column("v", cuts=cuts, date="dmy"),
            [*map(str, near), "2024-01-31T23:59:00", "2024-01-31 08:00", "NA"],
        ),
        "times": (
            Column("v", cuts=(34_200 / 86_400, 0.5, 1.0), clock=True),
            ["9:30", "09:30:01", " 12:00", "12:00:00.75", "12:00:01+02", "0:00", "125:15", "?"],
        ),
        "dates as days": (Column("v", cuts=cuts, date="ymd"), [-1.0, 0.0, 19753.0]),
        "decimal comma": (
            replace(amount, decimal_comma=True),
            ["1,5", "1,6", "1.234", "1.234,5", "1.25", "0.125"],
        ),
        "decimal comma, as a number": (replace(amount, decimal_comma=True), [1.234]),
    }
    return {
        name: (random_sums(schema_of(column), [("v",)]), [{"v": value} for value in values])
        for name, (column, values) in cases.items()
    }


@every_target
def test_raw_values(target, request):
    assert_agreement(target, raw_values(), request)


@every_target
def test_what_is_not_a_number_is_refused_and_never_misread(target, request):
    no_such_days = ["2024-04-31", "2024-02-30", "2023-02-29", "1900-02-29"]
    wrong = {
        "numbers as text": ["abc", "1,5", "10-19", "1.2.3", "12 kg", "0x10", "1e", "2024-01-31"],
        "dates": [
            "31/01/2024",
            "2024-13-01",
            "0000-00-00",
            "2024-0x-01",
            "2024-01-1x",
            "2024-01-011",
            "soon",
            *no_such_days,
            *("2023-03", "Mar-23", "03/2023", "03.2023", "202303", "2023Q1", "20230315"),
        ],
        "times": ["noon", "12:3", "12:3x", "12:75", "09:30:00 UTC", "2025-03-04 09:30:15"],
    }
    wrong["numbers as text"] += ["<8", ">8", "8+", "8 or more"]
    if target in FORMATS:
        del wrong["numbers as text"]  # the input is a double
    jobs = [(raw_values()[name][0], [{"v": v} for v in [*bad, "?"]]) for name, bad in wrong.items()]
    if target not in FORMATS:
        in_digits = [20230315.0, 202303.0, 3.2023, None]
        jobs.append((raw_values()["dates"][0], [{"v": v} for v in in_digits]))
    for *refused, last in run_jobs(target, jobs, request):
        assert refused == [None] * len(refused) and last is not None


BLANKS = ("", "", "", " ", "\t", "\r\n", "\xa0", "\u2003", "\u3000", "\x85", "\x1f", "\x0b")
# For each column of a text file: what training sees, and other ways to write a value.
SPELLINGS = {
    "soil": (["clay", "sand", "Área Rural"], ["CLAY", "área rural", "loam", '="clay"', "NA", "?"]),
    "grade": (["1", "2", "3"], ["01", "2.0", "4", "true", '="2"', "1e0", "x", ""]),
    "zip": (["042", "0042", "100"], ["42", "42.0", "00042", '="042"', "0100"]),
    "dose": (
        ["0.6", "1.7", "4.9", "47", "<0.5"],
        ["<0.5", ">9", '="47"', "047", "1,700", "4,9", "5%", "$4", "-", "1e0", "true", "-inf"],
    ),
    "kg": (["1,5", "900,5", "1.234,5"], ["1.234", "1.5", "2", "1,234.5", "<1,5", "1 234,5", "NA"]),
    "opened": (
        ["2024-01-31", "2024-03-01", "2024-03-15", "2025-01-02"],
        ["2024-03", "Mar-24", "20240315", "45366", "15/03/2024", "2024-03-15T23:00", "2024-02-30"],
    ),
    "month": (["2023-11", "2024-01", "2024-02", "2024-12"], ["2024-01-15", "202401", "01.2024"]),
    "hour": (["08:00", "09:30", "15:00", "23:59:59"], ["9:30", "9:30 pm", "9.30", "930", "24:00"]),
    "seen": (
        [f"2024-03-15 {hour:02}:30:00" for hour in (1, 9, 15, 22)],
        ["09:30", "2024-03-16 09:30:00", "2024-03-15T15:30:00", "2024-03-15"],
    ),
}
NARROW = np.array([0.1, 0.6, 1.7, 4.9, 123456.7, 1234567], np.float32)


@cache
def dirty_rows():
    """A model of each method, fitted on a text file, with rows that each have one dirty value.

    A row's other values are clean, or one refusal would hide every other reading.
    """
    rng = np.random.default_rng(28)
    learnt = {name: own for name, (own, _) in SPELLINGS.items()} | {"narrow": list(NARROW)}
    clean = learnt | {"dose": learnt["dose"][:-1], "month": [f"{m}-01" for m in learnt["month"]]}
    y = rng.integers(2, size=400)
    # The class favours every other value, so that each lies on a cut and moves the answer.
    train = pd.DataFrame(
        {
            name: [str(own[(2 * rng.integers(3) + k + (rng.random() < 0.2)) % len(own)]) for k in y]
            for name, own in learnt.items()
        }
    )

    def row(**dirty):
        drawn = {name: own[rng.integers(len(own))] for name, own in clean.items()}
        return drawn | {"seen": None} | dirty  # no export reads a time out of a moment

    def padded(text):
        return rng.choice(BLANKS) + text + rng.choice(BLANKS)

    def rows(n_times):
        gaps = [row(**{name: None}) for name in clean]
        return gaps + [
            row(**{name: str(padded(text))})
            for name, (own, others) in SPELLINGS.items()
            for text in (*own, *others)
            for _ in range(n_times)
        ]

    with TemporaryDirectory() as folder:
        train.assign(y=y).to_csv(path := f"{folder}/train.csv", sep=";", index=False)
        roles = {"nominal": "grade", "ignore": []}
        cuts = {"narrow": [float(str(x)) for x in NARROW], "dose": [0.3, 0.5, 0.6, 1.7, 4.9]}
        jobs = {"every value": (bw.fit(path, "y", "nb", bins=4, cuts=cuts, **roles), rows(2))}
        for name in (name for name in NAMES if name != "lbr"):
            # Every method reads a value alike, so each takes a part of the columns and rows.
            roles["ignore"] = rng.permutation(list(SPELLINGS)[2:])[:5].tolist()
            drawn = rows(1)
            jobs[name] = bw.fit(path, "y", name, **roles), [*rng.choice(drawn, 15)]
    return jobs


@every_target
def test_a_dirty_row_gets_the_answer_of_the_library_or_none(target, request):
    jobs = dirty_rows()
    if target in FORMATS:
        jobs = {name: (m, [with_doubles(m, row) for row in own]) for name, (m, own) in jobs.items()}
    wrong, n_answered, n_rows = [], 0, 0
    answers = run_jobs(target, list(jobs.values()), request)
    for (name, (model, rows)), found in zip(jobs.items(), answers, strict=True):
        for row, answer in zip(rows, found, strict=True):
            n_rows, n_answered = n_rows + 1, n_answered + (answer is not None)
            if answer is not None:
                try:
                    expected = [*model.predict_one(row).values()]
                except bw.BayeswoodError:
                    expected = [math.nan] * 2
                if not np.allclose(answer[1:3], expected, rtol=0, atol=1e-9):
                    wrong.append((name, row))
    assert not wrong, "\n".join(map(str, wrong[:5]))
    assert n_answered > n_rows / 2  # an export cannot pass by refusing


def with_doubles(model, row):
    """A typed input takes no text for a number, so the caller has read it."""
    numeric = (c for c in model._schema.attributes if c.name in ("dose", "kg"))
    return row | {c.name: 1.7 if row[c.name] else None for c in numeric}


@every_target
def test_awkward_text_stays_text(target, request):
    texts = AWKWARD
    schema = schema_of(*(Column(name, texts) for name in texts), classes=texts)
    rows = [{}, *({name: texts[n - k] for k, name in enumerate(texts)} for n in range(len(texts)))]
    size, n_leaves = len(texts), len(texts) * (len(texts) - 1) + 1
    tree = tree_of(schema, [*range(size), *[-1] * n_leaves], [size] * size + [0] * n_leaves)
    sums = random_sums(schema, [(name,) for name in texts])
    assert_agreement(target, {"awkward": (sums, rows), "awkward tree": (tree, rows)}, request)
    for text in (sums.export("javascript"), tree.export("javascript")):
        assert not any(mark in text.lower() for mark in ("</script", "<script", "<!--"))


@cache
def large(shape):
    """Past the engines' limits on depth, or with BAYESWOOD_FULL_SIZE set, slow and far past."""
    full = bool(os.environ.get("BAYESWOOD_FULL_SIZE"))
    rng = np.random.default_rng(1)

    def rows(draw, names):
        drawn = ({name: draw() for name in names if rng.random() < 0.95} for _ in range(6))
        return [{}, *drawn]

    def sums(columns, scopes, draw):
        schema = schema_of(*columns, classes=(0, 1))
        return random_sums(schema, scopes), rows(draw, schema.places)

    # JPMML's inputs end at 1,000, and PostgreSQL's tables at 1,600 columns.
    if width := {"broad": 1_000, "wide": 1_590 if full else 1_050, "wider": 2_000}.get(shape):
        columns = [
            Column(f"x{n}", ("a", "b")) if n % 5 else Column(f"x{n}", cuts=(0.5,))
            for n in range(width)
        ]
        schema = schema_of(*columns, classes=(0, 1))
        drawn = [{c.name: (c.levels or (0, 1))[rng.integers(2)] for c in columns} for _ in range(6)]
        return random_sums(schema, [(column.name,) for column in columns]), [{}, *drawn]
    if shape == "levels":
        levels = tuple(f"level {n}" for n in range(10_000 if full else 1_500))
        return sums([Column("u", levels)], [("u",)], lambda: levels[rng.integers(len(levels))])
    if shape == "triple":
        columns = [Column(name).binned(np.sort(rng.random(31 if full else 10))) for name in "uvw"]
        return sums(columns, [("u", "v", "w")], rng.random)
    schema = schema_of(*map(Column, "uvw"), classes=(0, 1))
    if shape == "deep":
        is_test = np.array([True, *[False, True] * 1_050, False, False])
        thresholds = np.linspace(0, 1, len(is_test))
    else:
        n_tests = 25_000 if full else 1_100
        is_test = np.arange(2 * n_tests + 1) < n_tests
        thresholds = rng.random(len(is_test))
    column = np.where(is_test, rng.integers(0, 3, len(is_test)), -1)
    tree = tree_of(schema, column, 2 * is_test, thresholds)
    return tree, [*rows(rng.random, "uvw"), dict.fromkeys("uvw", 2.0)]


@every_target
def test_large_models(target, request):
    shapes = ("wide" if target in DATABASES else "wider", "levels", "triple", "deep", "bushy")
    shapes = shapes[1:] if target in WAREHOUSES else shapes  # their tables are not so wide
    shapes = ("broad", *shapes[1:]) if target == "jpmml" else shapes
    assert_agreement(target, {shape: large(shape) for shape in shapes}, request)


def test_a_large_table_of_scores_is_written_compactly(request):
    model, rows = large("triple")
    n_scores = model._predictor.members[0][0].log_table.size
    assert len(model.export("javascript")) < 17 * n_scores + 25_000
    sums = model._predictor
    short = Factor((*"uvw", "y"), sums.members[0][0].log_table.round(6))
    model = model_of(replace(sums, members=((short,),)))
    assert len(model.export("javascript")) < 8.5 * n_scores + 25_000
    assert_agreement("javascript", {"millionths": (model, rows)}, request)


@pytest.mark.parametrize("zone", ["Europe/Madrid", "America/Lima"])
def test_a_javascript_date_is_its_local_day(zone, monkeypatch, tmp_path):
    monkeypatch.setenv("TZ", zone)
    model = random_sums(schema_of(Column("v", cuts=(19796.5, 19797.5), date="ymd")), [("v",)])
    days = 'new Date(2024, 2, 15), new Date(2024, 2, 15, 22), new Date("2024-03-15")'
    found = javascript_result(model, f"[{days}].map((v) => predictProba({{ v }}))", tmp_path)
    assert found == [pytest.approx(model.predict_one({"v": "2024-03-15"}))] * 3
