"""The page in headless Chromium, opened from a file."""

import re
from datetime import date, timedelta

import numpy as np
import pytest
from export.test_cards import card_of
from support import EXAMPLES, data_set

import bayeswood as bw
from bayeswood.cards.model.conditions import Condition, Slope
from bayeswood.methods import NAMES
from bayeswood.schema.columns import Column

playwright = pytest.importorskip("playwright.sync_api")

HOSTILE = [
    "</script><script>document.title='run'</script>",
    "<b id=made onmouseover=\"document.title='run'\">'&amp;",
    "{{ 7 * 7 }} {n} ${x} `\\ <!-- ñ\u2028é\nline",
    "__proto__",
]


def survey(names=("age", "job", "owner", "class"), jobs="abc", classes=("no", "yes"), n_rows=400):
    """The class depends on the age, and on the job and the ownership together."""
    random, rows = np.random.default_rng(0), []
    for _ in range(n_rows):
        age, job, owner = int(random.integers(18, 80)), random.integers(3), random.random() < 0.5
        label = (age > 60) or ((job == 0) == owner and random.random() < 0.9)
        values = (age if random.random() > 0.05 else None, jobs[job], owner, classes[int(label)])
        rows.append(dict(zip(names, values, strict=True)))
    return rows


def enter(page, row):
    """Give every field its value, as typing or choosing would, and read the answer."""
    return page.evaluate(
        """(entries) => {
          const row = new Map(entries);
          for (const label of document.querySelectorAll("form label")) {
            const input = label.lastElementChild, text = row.get(label.firstChild.textContent);
            const option = [...(input.options ?? [])].find((each) => each.textContent === text);
            input.value = text === null ? "" : option ? option.value : text;
            input.dispatchEvent(new Event("input", { bubbles: true }));
          }
          const figures = [...document.querySelectorAll("[data-probability]")];
          return figures.map(({ dataset }) => [dataset.label, Number(dataset.probability)]);
        }""",
        [[name, None if value is None else str(value)] for name, value in row.items()],
    )


def assert_form_agrees(page, model, rows):
    for row in rows:
        expected = {str(label): p for label, p in model.predict_one(row).items()}
        assert dict(enter(page, row)) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("method", "options"),
    [*((name, {}) for name in NAMES if name != "lbr"), ("nb", {"density": "kernel"})],
)
def test_the_form_gives_the_librarys_answer(visit, method, options):
    rows = survey()
    result = bw.evaluate(rows, "class", method, folds=2, **options)
    page, model = visit(result.report().html), result.model
    on_cuts = [rows[0] | {"age": cut} for cut in model.cuts.get("age", [60])[:3]]
    gaps = [rows[1] | {name: None} for name in ("age", "job", "owner")]
    assert_form_agrees(page, model, [*rows[:4], *on_cuts, *gaps])


def test_the_form_takes_dates_and_long_codes(visit):
    codes = [2**60, 2**60 + 1, 7]
    rows = [
        row | {"age": date(2020, 1, 1) + timedelta(row["age"] or 0)} for row in survey(jobs=codes)
    ]
    result = bw.evaluate(rows, "class", "tan", folds=2, nominal="job")
    assert_form_agrees(visit(result.report().html), result.model, rows[:8])


def test_typing_changes_the_answer_and_its_reasons(visit):
    result = bw.evaluate(survey(), "class", "nb", folds=2)
    page = visit(result.report().html)
    page.get_by_label("age").first.fill("75")
    assert page.inner_text(".verdict b") == "yes"
    assert page.inner_text(".reasons span") == "age = 75"
    points = sum(int(t.replace("−", "-")) for t in page.locator(".reasons small").all_inner_texts())
    p = float(page.get_attribute("[data-label=yes]", "data-probability"))
    assert points == pytest.approx(20 * np.log2(p / (1 - p)), abs=2)  # four rounded terms
    page.get_by_label("age").first.press_sequentially("e")
    assert "age is not a valid value" in page.inner_text("#answer")


@pytest.mark.parametrize("method", ["refined-nb", "nb-c45", "c45", "tan", "card"])
def test_hostile_names_stay_text(visit, method):
    rows = survey([*HOSTILE[1:], HOSTILE[0]], HOSTILE[:3], HOSTILE[:2])
    rows = [row | {HOSTILE[0] + "2": "same"} for row in rows]
    result = bw.evaluate(rows, HOSTILE[0], method, folds=2, min_margin=0.1)
    page = visit(result.report(lang="es").html, width=375)
    assert page.text_content("h1") == page.title() == f"Predicción de {HOSTILE[0]}"
    assert (page.locator("script").count(), page.locator("#made").count()) == (2, 0)
    assert_form_agrees(page, result.model, rows[:3])
    assert page.evaluate("document.documentElement.scrollWidth") == 375

    compared = bw.compare(rows, HOSTILE[0], {name: (method, {}) for name in HOSTILE[:2]}, folds=2)
    in_cells = [each._repr_html_() for each in (result.model, result, compared)]
    page = visit("<meta charset=utf-8>" + "".join([compared.report().html, *in_cells]))
    assert (page.locator("script").count(), page.locator("#made").count()) == (1, 0)


@pytest.mark.parametrize("classes", [("bad", "good"), ("a", "b", "c")])
def test_the_form_marks_the_lines_of_a_card_and_adds_them_up(visit, classes):
    over, owns = Condition("age", above=60.0), Condition("home", (0,))
    parts = [Slope("age", 20.0, 10.0, 5), [over], [owns], [over, owns]]
    card = card_of([Column("age"), Column("home", ("own", "rent"))], parts, classes)
    points = np.array([line.points for line in card._predictor.lines])
    page = visit(card.report().html)
    for age, home, times in [
        (45, "own", [1, 2, 0, 1, 0]),
        (61, "own", [1, 4, 1, 1, 1]),
        (None, "rent", [1, 0, 0, 0, 0]),
    ]:
        enter(page, {"age": age, "home": home})
        marked = [int(row.get_attribute("data-line")) for row in page.locator(".applies").all()]
        assert marked == np.flatnonzero(times).tolist()
        totals = sorted(times @ points, reverse=True)[: 1 if len(classes) == 2 else None]
        assert list(map(int, page.locator("#total td").all_inner_texts())) == totals


def test_the_form_gives_a_cards_reasons_as_predict_does(visit):
    card = bw.fit(rows := survey(), "class", "card")
    page, answers = visit(card.report().html), card.predict_table(rows[:12], reasons=4).to_pylist()
    assert {answer["prediction"] for answer in answers if answer["reason_1"]} == {"no", "yes"}
    for row, answer in zip(rows, answers, strict=False):
        enter(page, row)
        expected = [text for rank in range(1, 5) if (text := answer[f"reason_{rank}"])]
        assert page.locator("#reasons li").all_inner_texts() == expected


@pytest.mark.parametrize(("n_classes", "lang"), [(2, "en"), (10, "es")])
def test_a_card_of_30_long_lines_prints_on_one_sheet_of_a4(visit, n_classes, lang):
    levels = tuple(f"a level with a long name {n}" for n in range(4))
    columns = [Column(f"attribute_number_{n}", levels) for n in range(16)]
    clauses = [Condition(column.name, (0, 2)) for column in columns]
    parts = [*([each] for each in clauses[1:]), *([clauses[0], each] for each in clauses[1:])]
    classes = tuple(f"a class with the long name {k}" for k in range(n_classes))
    page = visit(card_of(columns, parts, classes).report(lang=lang).html, width=390)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    (size,) = re.findall(rb"/MediaBox \[0 0 (\S+) (\S+)\]", page.pdf(prefer_css_page_size=True))
    assert list(map(float, size)) == pytest.approx([595, 842], abs=1)


def test_a_tree_of_500_nodes_can_be_explored_and_printed(visit):
    random = np.random.default_rng(1)
    rows = [dict(zip("abc", x, strict=True)) for x in random.random((4000, 3)).tolist()]
    rows = [row | {"y": int(6 * row["a"] + 5 * row["b"] + 4 * row["c"]) // 2} for row in rows]
    model = bw.fit(rows, "y", "c45", prune=False)
    n_branches = len(str(model).splitlines())
    assert n_branches >= 500
    page = visit(model.report().html)
    lines = page.locator(".outline .test:visible")
    before = lines.count()
    assert before < 40
    page.locator("[data-node]").first.click()
    assert page.locator(".found").is_visible() and lines.count() > before
    page.click("[data-open=all]")
    assert lines.count() == n_branches
    assert page.pdf().startswith(b"%PDF")


@pytest.mark.parametrize("lang", ["en", "es"])
def test_a_comparison_fits_a_telephone(visit, lang):
    results = bw.compare(EXAMPLES / "wine.csv", "class", ["nb", "c45"], folds=3)
    page = visit(results.report(lang=lang).html, width=375)
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert f"{results['nb'].accuracy:.1%}" in page.inner_text("#comparison")


def test_the_form_works_inside_a_notebooks_frame(visit):
    cell = bw.evaluate(survey(), "class", "c45", folds=2).report()._repr_html_()
    frame = visit("<meta charset=utf-8>" + cell).frame_locator("iframe")
    frame.get_by_role("link", name="The tree").click()
    playwright.expect(frame.locator("#tree")).to_be_focused()
    frame.get_by_label("age").first.fill("75")
    playwright.expect(frame.locator(".verdict b")).to_have_text("yes")


def test_the_form_reads_numbers_as_people_type_them(visit):
    rows = [{"pay": k / 2, "y": "poor" if k < 60 else "not poor"} for k in range(10, 400)]
    result = bw.evaluate(rows, "y", "nb", folds=2, density="gaussian")
    page = visit(result.report().html)
    field = page.locator("form input")
    for typed, meant, notice in [
        ("12,5", 12.5, None),
        ("12.5", 12.5, None),
        (" 1,25e1", 12.5, None),
        ("12,500", 12.5, "12,500 was read as 12.5"),  # 12500 is far outside the range
        ("1.234,5", 1234.5, "1234.5 is outside the range of the training rows, 4.8 to 200"),
        ("1,234.5", 1234.5, "outside"),
        ("1 234", 1234, "outside"),
        ("−0,5", -0.5, "outside"),
        ("1,2,5", None, "not a valid value"),
    ]:
        field.fill("")
        page.keyboard.type(typed)
        shown = float(page.get_attribute("[data-label=poor]", "data-probability"))
        assert shown == pytest.approx(result.model.predict_one({"pay": meant})["poor"]), typed
        notices = page.locator("#answer .notice").all_inner_texts()
        assert [notice in each for each in notices] == ([True] if notice else []), typed


def test_the_form_doubts_an_age_of_240_and_resets(visit):
    page = visit(bw.evaluate(survey(), "class", "nb", folds=2).report(lang="es").html)
    before = page.inner_text("#answer")
    page.locator("form input").fill("240")
    page.locator("form select").first.select_option("")
    assert "240 queda fuera del rango" in page.inner_text("#answer .notice")
    page.get_by_role("button", name="Restablecer").click()
    playwright.expect(page.locator("#answer")).to_have_text(before, use_inner_text=True)


def test_a_section_link_moves_the_focus_and_back_returns(visit):
    page = visit(bw.fit(survey(), "class", "nb").report().html)
    start = page.url
    page.locator("nav a[href='#nomogram']").focus()
    page.keyboard.press("Enter")
    assert page.evaluate("document.activeElement.id") == "nomogram"
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.closest('section').id") == "nomogram"
    page.go_back()
    assert page.url == start and page.locator("h1").is_visible()


def printed(page):
    """The text of each sheet."""
    sheets = pytest.importorskip("pypdfium2").PdfDocument(page.pdf(format="A4"))
    return [" ".join(sheet.get_textpage().get_text_range().split()) for sheet in sheets]


def test_print_has_every_leaf_and_a_scale_on_each_sheet_of_rulers(visit):
    model = bw.fit(data_set("soybean"), "class", "nb-c45")
    page = visit(model.report().html)
    slow_to_print = page.locator("#effects, #nomogram details:not([open])")
    slow_to_print.evaluate_all("all => all.forEach((each) => each.remove())")
    assert page.locator(".outline .answer:visible").count() < 61
    sheets = printed(page)
    assert "".join(sheets).count("→") == len(model.rules().to_dict()["rules"]) == 61
    with_rulers = [sheet for sheet in sheets if "of the rulers" in sheet]
    assert len(with_rulers) == page.locator("[data-figure^=nomogram-page]").count() > 1
    for sheet in with_rulers:
        assert len(re.findall(r"Points( −\d+)+ 0 ", sheet)) >= 2 and "Total points" in sheet
    assert page.locator(".outline .answer:visible").count() < 61


def test_a_telephone_shows_every_column_and_opens_a_graph_at_its_root(visit):
    results = bw.compare(EXAMPLES / "wine.csv", "class", ["nb", "c45"], folds=2, min_margin=0.1)
    page = visit(results.report(lang="es").html, width=390)
    cells = page.locator("#comparison td")
    assert (
        cells.evaluate_all("all => Math.max(...all.map(e => e.getBoundingClientRect().right))")
        < 390
    )
    assert cells.nth(4).get_attribute("data-heading") == "Atributos usados"

    model = bw.fit(EXAMPLES / "breast-cancer.csv", "class", "tan")
    page = visit(model.report().html, width=390)
    root = page.locator("#graph svg rect[rx]").evaluate_all(
        "all => all.map(e => e.getBoundingClientRect().toJSON()).sort((a, b) => a.y - b.y)[0]"
    )
    assert page.eval_on_selector("#graph .scroll", "e => e.scrollWidth") > 390
    assert root["left"] > 0 and root["right"] < 390


def test_a_drawings_link_downloads_its_figure(visit):
    result = bw.evaluate(survey(), "class", "tan", folds=2)
    page = visit(result.report(lang="es").html)
    assert page.locator("svg").count() == page.locator("figure a[download]").count() > 5
    with page.expect_download() as download:
        page.click("[data-figure=graph] a")
    assert download.value.suggested_filename == "graph.svg"
    assert download.value.path().read_text("utf-8") == result.figure("graph", lang="es").svg
