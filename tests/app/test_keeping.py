"""In Chromium: nothing that a person chose or made is lost, and each page speaks their language."""

import io
import json
import re
import threading
import zipfile

import openpyxl
import pytest
from app.browsing import download, drop, expect, go, press
from app.conftest import sitting
from support import EXAMPLES

import bayeswood as bw
from bayeswood import network
from bayeswood.app import tasks
from bayeswood.app.forms import ADVICE
from bayeswood.app.jobs import Task
from bayeswood.base.language import Language

LOANS = [line.split(",") for line in (EXAMPLES / "loans.csv").read_text().splitlines()[:201]]
CSV = "\n".join(map(",".join, LOANS)).encode()
STATUS = LOANS[0].index("status")


def workbook(**sheets):
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def column(tab, name):
    return tab.get_by_role("group", name=name, exact=True)


def give(tab, name, content):
    drop(tab, name, content)
    expect(tab.locator("[data-name]")).to_have_text(name)


def visit(tab, site, path, **query):
    tab.goto(
        site.address.replace("/?", f"{path}?") + "".join(f"&{k}={v}" for k, v in query.items())
    )


@pytest.fixture(scope="module")
def card(site):
    return site.post(f"{site.open('loans.csv', CSV)}/fit", target=STATUS, method="card", folds=2)


def test_clock_times_open_and_a_decimal_comma_is_one_code(new_tab):
    rows = [f"{7 + n % 9:02}:35;{'-99,9' if n % 10 == 0 else f'{5 + n % 10},0'}" for n in range(60)]
    drop(tab := new_tab(), "comma.csv", "\n".join(["arrival;degrees", *rows]).encode())
    expect(column(tab, "arrival").get_by_label("Type")).to_contain_text("Times of day")
    column(tab, "degrees").get_by_label("Missing codes").fill("-99,9")
    press(tab, "Apply")
    expect(column(tab, "degrees")).to_contain_text(re.compile(r"6 to 14\s*10.0% missing"))


def test_the_target_and_corrections_hold_on_every_screen_and_sheet(new_tab):
    fewer = [row[1:] for row in LOANS]
    drop(tab := new_tab(), "years.xlsx", workbook(y2023=LOANS, y2024=LOANS, short=fewer))
    tab.select_option("[name=target]", label="home")
    column(tab, "loan").get_by_label("Role").select_option("id")
    column(tab, "age").get_by_label("Missing codes").fill("99")
    for words in ("Español", "Modelo", "Comparar", "English", "Data"):
        go(tab, words)
        expect(tab.locator("[name=target] :checked")).to_have_text("home")
    tab.get_by_text("Change how the file is read").click()
    for sheet in ("y2023", "y2024", "short"):
        expect(column(tab, "loan").get_by_label("Role")).to_have_value("id")
        tab.select_option("[name=sheet]", sheet)
        press(tab, "Read again")
        expect(column(tab, "age").get_by_label("Missing codes")).to_have_value("99")
    expect(tab.locator("main")).to_contain_text("the file has no 'loan', so what you chose")


def test_settings_carry_between_model_and_compare(new_tab, site, tmp_path):
    (path := tmp_path / "loans.csv").write_bytes(CSV)
    visit(tab := new_tab(), site, site.post(site.open(path.name, CSV), **{"role-0": "id"}) + "/fit")
    tab.select_option("[name=target]", label="status")
    tab.select_option("[name=method]", "c45")
    tab.get_by_role("spinbutton", name="Min leaf").fill("30")
    tab.get_by_role("spinbutton", name="Seed").fill("7")
    go(tab, "Compare")
    for method in ("card", "refined-nb", "nb-c45"):
        tab.uncheck(f"[value={method}]")
    tab.locator("[name=folds]").fill("3")
    press(tab, "Compare")
    go(tab, "c45")
    press(tab, "Make the model")
    expect(tab.locator(".tiles")).to_be_visible()
    made, compared = site.workspace.runs[:2]
    expected = bw.evaluate(path, "status", "c45", id="loan", min_leaf=30, seed=7, folds=3).log_loss
    assert made.result.figures["log_loss"] == compared.result.tabled["c45"].log_loss == expected


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("page.html", b"<!doctype html>\n<p>a</p>\n<p>b</p>\n", "es una página web"),
        ("paper.pdf", b"%PDF-1.4\n1 0 obj\nendobj\n", "es un PDF"),
        ("cut.xlsx", workbook(a=LOANS)[:3000], "está incompleto"),
        ("cut.sav", (EXAMPLES / "hogares.sav").read_bytes()[:9000], "está incompleto"),
    ],
)
def test_a_file_that_is_no_table_is_called_what_it_is(new_tab, name, content, words):
    drop(tab := new_tab("es"), name, content)
    expect(tab.get_by_role("alert")).to_contain_text(words)
    assert tab.locator(".remedy").count() == 0


def test_the_first_screen_opens_our_own_files(new_tab, site, card):
    model = json.loads(site.get(f"{card}/download", item="model.json").body)
    drop(tab := new_tab(), "sorted.json", json.dumps(model, sort_keys=True, indent=9).encode())
    expect(tab.locator(".bayeswood")).to_contain_text("use the tab Validate")
    go(tab, "Another file")
    drop(tab, "edited.xlsx", site.get(f"{card}/download", item="export.xlsx").body)
    expect(tab.locator("h1")).to_have_text("Refit an edited card")
    give(tab, "loans.csv", CSV)
    press(tab, "Refit the card")
    expect(tab.locator("#card")).to_be_visible()


def test_evidence_stays_with_a_network_and_its_bins_are_whole(new_tab, tmp_path):
    rows = [
        {"day": f"2024-{1 + n % 12:02}-{1 + n % 28:02}", "area": "uv"[n % 2]} for n in range(90)
    ]
    network.learn(rows * 2).save(path := tmp_path / "net.json")
    drop(tab := new_tab(), path.name, path.read_bytes())
    tab.get_by_role("button", name="area: u").press("Enter")
    assert "…" not in tab.locator("#graph svg").first.text_content()
    expect(tab.locator(".bayeswood")).not_to_contain_text("network bootstrap")
    for words in ("Downloads", "Result", "Español"):
        go(tab, words)
    expect(tab.locator("#known")).to_contain_text("area = u")


def test_the_advice_that_the_app_rewords_is_the_librarys():
    assert all(Language("es").translation(template) != template for template in ADVICE)


def test_spanish_names_fields_choices_and_figures(new_tab, site, card):
    visit(tab := new_tab("es"), site, f"{card}/downloads")
    titles = tab.locator("figcaption b").all_inner_texts()
    assert "Calibración" in titles and all(title[0].isupper() for title in titles)
    visit(tab, site, f"{card}/network")
    expect(tab.locator("[name=start]")).not_to_contain_text("empty")
    expect(tab.get_by_label("Columna a predecir")).to_be_visible()
    table = site.open("loans.csv", CSV)
    visit(tab, site, site.post(f"{table}/compare", target=STATUS, method="nb", folds=3, split=60))
    expect(tab.get_by_role("alert")).to_contain_text("Particiones y División")


def test_a_labelled_class_is_shown_by_its_label(new_tab, site):
    survey = (EXAMPLES / "hogares.sav").read_bytes()
    table = site.open("hogares.sav", survey)
    names = [about["name"] for about in site.job(table).result.summary["columns"]]
    model = site.post(f"{table}/fit", target=names.index("pobreza"), method="nb", folds=2)
    scored = site.post(f"{model}/score", file=len(site.workspace.files) - 1)
    visit(tab := new_tab("es"), site, scored)
    expect(tab.locator(".rows thead")).to_contain_text("Probabilidad de Pobre")
    expect(tab.locator(".rows tbody")).to_contain_text("No pobre")
    assert re.search(rb',0,"?No pobre', download(tab, "CSV")[1])


def test_a_remedy_changes_only_the_sheet(new_tab, site, card):
    rows = [[*LOANS[0], "w"], *([*row, 1 if row[STATUS] == "bad" else 5] for row in LOANS[1:])]
    visit(tab := new_tab(), site, f"{card}/validate")
    give(tab, "later.xlsx", workbook(Cover=[["About"], ["A sample"]], Data=rows))
    tab.get_by_text("More options").click()
    tab.fill("[name=weight]", "w")
    press(tab, "Validate")
    press(tab, "Sheet: Data")
    n_bad = sum(row[STATUS] == "bad" for row in rows)
    expect(tab.locator(".bayeswood")).to_contain_text(f"{n_bad / (1000 - 4 * n_bad):.1%}")
    go(tab, "Downloads")
    each = zipfile.ZipFile(io.BytesIO(download(tab, ".csv of each, zipped")[1])).namelist()
    assert len(each) == len(
        openpyxl.load_workbook(io.BytesIO(download(tab, ".xlsx")[1])).sheetnames
    )
    fit, validate = tab.locator("pre").first.inner_text().splitlines()
    assert fit.split()[-1] == validate.split()[2] == f"{site.job(card).name}-model.json"


def test_scored_rows_can_be_traced(new_tab, site, card):
    visit(tab := new_tab(), site, f"{card}/score")
    give(tab, "new.csv", CSV)
    press(tab, "Score the file")
    assert re.match(rb'"?loan"?,"?prediction', download(tab, "CSV")[1])
    go(tab, "Change the file or the options")
    tab.get_by_role("checkbox", name="home").check()
    press(tab, "Score the file")
    assert re.match(rb'"?loan"?,"?home', download(tab, "CSV")[1])
    bare = site.upload("bare.csv", "\n".join(",".join(row[1:]) for row in LOANS).encode())
    scored = site.post(f"{card}/score", file=bare.json["file"])
    lines = site.get(f"{scored}/download", item="predictions.csv").body.splitlines()
    assert [int(line.split(b",")[0]) for line in lines[1:]] == [*range(1, 201)]


def test_cancel_keeps_the_card_that_is_shown(new_tab, site, monkeypatch):
    def held(*_, **__):
        gate.wait(60)
        return None

    gate = threading.Event()
    visit(tab := new_tab(), site, site.open("loans.csv", CSV))
    monkeypatch.setattr(tasks.EvaluatedFit, "evaluation", property(held))
    try:
        press(tab, "Make a card")
        expect(tab.locator("#card")).to_be_visible()
        press(tab, "Cancel")
        expect(tab.get_by_role("status").first).to_have_text("Not measured")
        shown = tab.url
        monkeypatch.setitem(tasks._WORK, "fit", held)
        press(tab, "Remake the card")
        press(tab, "Cancel")
        assert tab.url == shown
        go(tab, "Downloads")
        assert b"bayeswood-model" in download(tab, ".json")[1]
    finally:
        gate.set()


def test_runs_outlast_the_app_until_they_are_removed(new_tab, tmp_path):
    with sitting(tmp_path) as site:
        table = site.post(site.open("loans.csv", CSV), **{"role-0": "id"})
        model = site.post(f"{table}/fit", target=STATUS, method="nb", folds=2)
        site.post(f"{model}/validate", file=site.upload("other.csv", b"a,b\n1,2\n").json["file"])
        accuracy = site.job(model).result.figures["accuracy"]
    with sitting(tmp_path) as site:
        visit(tab := new_tab(site=site), site, "/runs")
        expect(tab.locator(".runs li").first).to_contain_text(re.compile("lacks.*Failed", re.S))
        tab.get_by_text("1. nb for status").click()
        expect(tab.locator(".tiles")).to_contain_text(f"{accuracy:.1%}")
        go(tab, "Model")
        drop(tab, "loans.csv", CSV[:-40])
        expect(tab.locator(".error:visible")).to_contain_text("its contents differ")
        drop(tab, "renamed.csv", CSV)
        expect(column(tab, "loan").get_by_label("Role")).to_have_value("id")
        go(tab, "Model")
        expect(tab.locator("[name=folds]")).to_have_value("2")

        visit(tab, site, "/runs")
        tab.get_by_label("Remove run 1").click()
        assert len(list(tmp_path.iterdir())) == 2
        press(tab, "Remove")
        expect(tab.locator(".runs li")).to_have_count(1)
        go(tab, "Forget everything")
        press(tab, "Forget everything")
    assert not list(tmp_path.iterdir())


def test_a_risk_score_is_shown_while_it_is_measured(site, monkeypatch):
    gate = threading.Event()
    monkeypatch.setattr(tasks.bw, "evaluate", lambda *_, **__: gate.wait(60) and None)
    table = site.job(site.open("loans.csv", CSV))
    task = Task("fit", table.task.file, {"folds": "2"}, table, "status", ("risk-score",))
    (job := site.workspace.start(task)).wait(60)
    page = site.get(f"/jobs/{job.number}")
    gate.set()
    assert page.status == 200 and b'id="card"' in page.body
