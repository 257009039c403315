"""What a page says, and the commands that write it."""

import html
import json
import math
import re
import shlex

import pytest
from support import EXAMPLES, ROOT, data_set, run

import bayeswood as bw
from bayeswood.methods import NAMES

WINE, CANCER = EXAMPLES / "wine.csv", EXAMPLES / "breast-cancer.csv"
SOURCE = ROOT / "src" / "bayeswood" / "report"


def part(page, name):
    """The words of the element with this id."""
    found = re.search(rf'<(\w+) id="{name}"[^>]*>(.*?)</\1>', page, re.S)
    return html.unescape(re.sub(r"<[^>]*>", "", found[2])) if found else None


@pytest.mark.parametrize(
    ("method", "present", "absent"),
    [
        ("nb", ["what-if", "importance", "effects", "nomogram"], ["tree", "graph", "pairs"]),
        ("nb-c45", ["nomogram", "selector"], ["tree"]),
        ("c45", ["tree", "importance", "effects"], ["nomogram", "selector"]),
        ("tan", ["graph", "pairs", "effects"], ["nomogram"]),
        ("refined-nb", ["nomogram", "effects"], ["graph"]),
        ("card", ["card", "what-if", "importance"], ["nomogram", "effects", "pairs", "graph"]),
    ],
)
def test_a_model_gets_the_views_that_apply(method, present, absent):
    page = bw.evaluate(WINE, "class", method, folds=2).report().html
    assert all(part(page, name) for name in [*present, "quality", "data", "repeat"])
    assert not any(part(page, name) for name in absent)


def test_a_card_comes_first_in_its_report_and_in_a_notebook():
    rows = [{"pay": 1000 * k, "y": "ab"[k % 10 < k // 10]} for k in range(100)]
    model = bw.fit(rows, "y", "card", slopes=False, cuts={"pay": [50_000]})
    english, spanish = (model.report(lang=lang).html for lang in ("en", "es"))
    assert re.search(r'<section id="(\w+)"', english)[1] == "card"
    assert "Start with" in part(english, "card") and " 50,000" in part(english, "card")
    assert "Empiece con" in part(spanish, "card") and " 50\u202f000" in part(spanish, "card")
    assert '<table class="card' in model._repr_html_() and "<script" not in model._repr_html_()


def test_lazy_rules_say_why_they_have_no_form():
    page = bw.fit(EXAMPLES / "lentes.csv", "Tipo de lente", "lbr").report().html
    assert "no form for this model" in part(page, "what-if")
    assert "<form" not in page


@pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
@pytest.mark.parametrize("method", [m for m in NAMES if m != "risk-score"])  # which refuses them
@pytest.mark.parametrize(
    "rows",
    [
        [{"x": k, "y": "only"} for k in range(4)],
        [{"y": "ab"[k % 2]} for k in range(4)],
        [{"x": None, "z": "same", "n": 1.0, "y": "ab"[k % 2]} for k in range(4)],
        [{"x": f"v{k % 40}", "n": 1e250 * (k % 40), "y": k % 40} for k in range(160)],
    ],
    ids=["one class", "no attributes", "empty and constant", "many classes"],
)
def test_odd_tables_give_a_page_with_no_broken_number(method, rows):
    page = bw.evaluate(rows, "y", method, folds=2).report().html
    assert not re.search(r"\b(nan|inf|None)\b", page.split("<script")[0])


def test_fit_reports_held_out_accuracy_and_saves_the_same_model(tmp_path):
    arguments = ["fit", WINE, "-t", "class", "-m", "c45", "-o"]
    run(*arguments, tmp_path / "plain.json")
    run(*arguments, tmp_path / "model.json", "--report", tmp_path / "fit.html")
    assert (tmp_path / "plain.json").read_bytes() == (tmp_path / "model.json").read_bytes()
    summary = part((tmp_path / "fit.html").read_text("utf-8"), "summary")
    assert f"right {bw.evaluate(WINE, 'class', 'c45').accuracy:.1%} of the time" in summary

    run("show", tmp_path / "model.json", "--report", tmp_path / "show.html", "--lang", "es")
    page = (tmp_path / "show.html").read_text("utf-8")
    assert "no puede decir cuánto acierta" in part(page, "summary")
    assert part(page, "shell") == "bayeswood fit DATA --target class --method c45"


@pytest.mark.parametrize("n_rows", [1, 3])
def test_fit_reports_on_fewer_rows_than_folds(tmp_path, n_rows):
    (tmp_path / "few.csv").write_text("\n".join(["x,y", "a,p", "b,q", "a,p"][: n_rows + 1]))
    result = run("fit", tmp_path / "few.csv", "-t", "y", "--report", tmp_path / "few.html")
    assert result.exit_code == 0
    assert ("3-fold" in (tmp_path / "few.html").read_text("utf-8")) == (n_rows == 3)


@pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")
@pytest.mark.parametrize("lang", ["en", "es"])
def test_warnings_about_the_data_are_on_the_page(lang):
    rows = [
        {"folio": f"F{k}", "paid": k % 2, "age": 999 if k % 9 == 0 else 20 + k % 37}
        | {"age again": 999 if k % 9 == 0 else 20 + k % 37, "one": 1, "y": "ab"[k % 2]}
        for k in range(200)
    ]
    rows += [rows[0] | {"y": None}, rows[0] | {"y": "rare", "paid": 2}]
    page = bw.evaluate(rows, "y", "nb").report(lang=lang).html
    expected = {
        "en": [
            "no weight: 1.",
            "unreliable: rare",
            "folio: it looks like an id",
            "paid: it gives the target away",
        ],
        "es": ["clase o peso: 1.", "fiables: rare", "folio: parece un id", "paid: delata el"],
    }[lang]
    for words in [*expected, "999", "age again:", "one:"]:
        assert words in part(page, "warnings")
    assert "paid" in part(page, "summary").splitlines()[-1]


def test_a_page_never_has_a_databases_address(tmp_path):
    address = f"sqlite:///{tmp_path}/secret.db"
    bw.read(WINE).to_pandas().to_sql("wines", address, index=False)
    page = bw.evaluate(address, "class", "nb", table="wines").report().html
    assert "secret" not in page and "--table wines" in part(page, "shell")


def test_a_model_that_is_no_better_than_guessing_is_called_so():
    rows = [{"x": k % 7, "y": "b" if k % 5 == 0 else "a"} for k in range(140)]
    summary = part(bw.evaluate(rows, "y", "nb").report().html, "summary")
    assert "cannot be told apart from the 80.0%" in summary
    assert "never answered “b”" in summary


@pytest.mark.parametrize(
    "arguments",
    [
        "evaluate -m nb --set bins=4 --seed 3 --repeats 2 --ignore ash --ignore hue",
        """evaluate -m c45 --set prune=false --split 60 --costs '{"1": {"2": 4}}'""",
        "evaluate -m nb --group magnesium --folds 3 --missing proline=680",
        "compare -m nb -m c45 --set min_leaf=5 --test wine.csv",
    ],
)
def test_the_page_says_how_to_repeat_the_run(arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    command, *options = shlex.split(arguments)
    first = run(command, WINE, "-t", "class", *options, "--json", "--report", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert str(EXAMPLES) not in page
    assert run(*shlex.split(part(page, "shell"))[1:], "--json").stdout == first.stdout
    again = eval(part(page, "python").splitlines()[1], {"bw": bw})
    assert json.loads(json.dumps(again.to_dict())) == json.loads(first.stdout)


def test_what_no_command_can_say_is_given_in_python_only():
    methods = {"few": ("nb", {"bins": 2}), "many": ("nb", {})}
    page = bw.compare(WINE, "class", methods, folds=[0, 1] * 89).report().html
    assert part(page, "shell") is None
    assert f"methods={methods}, folds=folds)" in part(page, "python")


def test_mistakes_are_named(tmp_path):
    arguments = ["evaluate", WINE, "-t", "class", "-m", "nb"]
    assert "Cannot write" in run(*arguments, "--report", tmp_path / "no" / "r.html").stderr
    with pytest.raises(bw.BayeswoodError, match="no language 'fr'"):
        bw.fit(WINE, "class", "nb").report(lang="fr")


def test_a_notebook_shows_the_views_without_a_script():
    result = bw.evaluate(CANCER, "class", "nb-c45", folds=2)
    assert "ROC curve" in result._repr_html_()
    cell = result.model._repr_html_()
    assert "Nomogram" in cell and "<svg" in cell and "<script" not in cell


def test_the_summary_and_every_section_follow_one_ranking():
    model = bw.fit(data_set("credit-g"), "class")
    page, shares = model.report().html, list(model.importance().shares)
    ranked = [" × ".join(names) for names in shares]
    assert "relies most on {}, {} and {}.".format(*ranked) in part(page, "summary")
    assert (
        re.findall(r"(\w+)\s", part(page, "importance").split("whole.")[1].split("it.")[-1])[:3]
        == ranked[:3]
    )
    alone = [names[0] for names in shares if not names[1:]]
    assert re.findall(r'data-figure="effect-(\w+)"', page) == alone
    assert re.findall(r'<th scope="row">(\w+)</th><td><dl', page) == alone


def test_every_value_has_its_points_in_the_nomograms_table():
    model = bw.fit(data_set("vietnam-poverty"), "poor", "nb")
    page = model.report().html
    row = re.search(r'<th scope="row">commune</th>.*?</tr>', page, re.S)[0]
    table = dict(re.findall(r"<dt>(.*?)</dt><dd>(.*?)</dd>", row))
    assert len(table) == 194 + 1 and "188 more" in part(page, "nomogram")

    def log_odds(row):
        no, yes = model.predict_one(row).values()
        return math.log2(yes / no)

    for label, points in table.items():
        gain = log_odds({} if label == "(missing)" else {"commune": label}) - log_odds({})
        assert int(points.replace("−", "-")) == round(20 * gain)


@pytest.mark.parametrize(
    ("method", "sections"),
    [
        ("nb-c45", ["summary", "what-if", "importance", "effects", "nomogram", "selector"]),
        ("tan", ["pairs", "graph"]),
    ],
)
def test_variable_labels_and_weights_are_in_every_section(method, sections):
    roles = {"id": "folio", "survey_weight": "factor", "missing": "edad=99", "ignore": "fecha"}
    page = bw.evaluate(EXAMPLES / "hogares.sav", "pobreza", method, folds=2, **roles).report().html
    assert "<h1>Predicting pobreza (Condición de pobreza)</h1>" in page
    for name in sections:
        assert "Número de cuartos" in " ".join(part(page, name).split()), name
    assert "Cases are weighted by factor" in part(page, "quality")


def test_what_is_left_out_is_said():
    soybean = bw.fit(data_set("soybean"), "class", "nb-c45").report().html
    assert "the other 9 classes" in part(soybean, "selector")
    assert "Only the 6 commonest classes" in part(soybean, "nomogram")
    poverty = bw.fit(data_set("vietnam-poverty"), "poor", "tan").report().html
    assert "commune: 50 of its 194 values" in part(poverty, "pairs")
