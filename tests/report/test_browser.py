"""The page in headless Chromium, opened from a file."""

import shutil
from datetime import date, timedelta

import numpy as np
import pytest
from support import EXAMPLES

import bayeswood as bw
from bayeswood.methods import NAMES

playwright = pytest.importorskip("playwright.sync_api")

HOSTILE = [
    "</script><script>document.title='run'</script>",
    "<b id=made onmouseover=\"document.title='run'\">'&amp;",
    "{{ 7 * 7 }} {n} ${x} `\\ <!-- ñ\u2028é\nline",
    "__proto__",
]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page()


@pytest.fixture
def visit(tab, tmp_path):
    """Opens HTML. Afterwards, there must have been no error and no request for anything else."""
    path, faults = tmp_path / "report.html", []
    listeners = {
        "console": lambda message: faults.append(message.text),
        "pageerror": lambda error: faults.append(error),
        "request": lambda request: request.url == path.as_uri() or faults.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def visit(html, width=1100):
        path.write_text(html, encoding="utf-8")
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto(path.as_uri())
        return tab

    yield visit
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []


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


@pytest.mark.parametrize("method", ["refined-nb", "nb-c45", "c45", "tan"])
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
    frame.get_by_label("age").first.fill("75")
    playwright.expect(frame.locator(".verdict b")).to_have_text("yes")
