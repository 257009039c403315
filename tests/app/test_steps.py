"""What a person does in the app, in headless Chromium."""

import io
import re
import shlex
from pathlib import Path

import openpyxl
import pytest
from app.browsing import download, drop, expect, go, press
from report.test_browser import HOSTILE
from support import EXAMPLES, run

import bayeswood as bw
from bayeswood import network


def cells(workbook):
    return list(openpyxl.load_workbook(io.BytesIO(workbook)).active.values)


def test_a_spanish_csv_becomes_a_card_that_scores_a_file(new_tab, loans, monkeypatch):
    monkeypatch.chdir(loans)
    tab = new_tab("es-PE", 390)
    drop(tab, "créditos.csv", Path("créditos.csv").read_bytes())
    expect(tab.locator(".facts").first).to_contain_text("separador: punto y coma")
    assert tab.locator(".rows th").all_inner_texts()[3] == "región"
    assert tab.locator("svg.chart").count() == 5
    press(tab, "Identificador: folio")
    press(tab, "Códigos sin dato: edad=999")
    expect(tab.locator("[name=missing-2]")).to_have_value("999")
    expect(tab.locator(".notice.warning")).to_have_count(0)
    assert tab.evaluate("document.documentElement.scrollWidth") == 390
    press(tab, "Hacer una tarjeta")
    expect(tab.locator(".tiles")).to_contain_text("Exactitud")

    tab.get_by_text("Ajustar la tarjeta").click()
    tab.fill("[name=lines]", "4")
    tab.get_by_role("checkbox", name="edad").check()
    tab.get_by_label("Sentido de ingreso").select_option("up")
    press(tab, "Rehacer la tarjeta")
    expect(tab.locator("#shell")).to_contain_text("lines=4")
    roles = ["--id", "folio", "--missing", "edad=999"]
    own = ["--set", "lines=4", "--set", "keep=edad", "--set", 'monotone={"ingreso": "up"}']
    run("fit", "créditos.csv", "-t", "estado", "-m", "card", *roles, *own, "-o", "card.json")

    tab.locator(".what-if").get_by_label("ingreso").fill("12")
    tab.locator(".what-if").get_by_label("edad").fill("30")
    tab.locator(".what-if").get_by_label("región").select_option(label="Sur")
    tab.reload()
    expected = bw.load("card.json").predict_one({"ingreso": 12, "edad": 30, "región": "Sur"})
    shown = tab.locator("[data-label=mora]").get_attribute("data-probability")
    assert float(shown) == pytest.approx(expected["mora"])

    go(tab, "Descargas")
    name, content = download(tab, ".json")
    assert re.fullmatch(r"créditos-card-\w{6}-model.json", name)
    assert content == Path("card.json").read_bytes()
    tab.select_option("[name=item]", "export.xlsx")
    run("export", "card.json", "--to", "xlsx", "-o", "card.xlsx")
    assert cells(download(tab, "Exportar")[1]) == cells(Path("card.xlsx").read_bytes())
    go(tab, "Predecir un archivo")
    tab.set_input_files("[type=file]", "créditos.csv")
    press(tab, "Predecir")
    for name in ("scored.csv", "scored.xlsx"):
        run("predict", "card.json", "créditos.csv", "--reasons", 3, "--lang", "es", "-o", name)
    assert download(tab, "CSV")[1] == Path("scored.csv").read_bytes()
    scored = cells(download(tab, "Descargar para Excel")[1])
    assert scored == cells(Path("scored.xlsx").read_bytes()) and "reason_3" in scored[0]
    go(tab, "English")
    expect(tab.locator("h1")).to_have_text("Predictions")


def test_a_workbook_is_corrected_and_methods_are_compared(new_tab, loans):
    tab = new_tab()
    tab.set_input_files("[type=file]", loans / "loans.xlsx")
    tab.get_by_text("Change how the file is read").click()
    tab.select_option("[name=sheet]", "Loans")
    press(tab, "Read again")
    tab.get_by_role("group", name="folio").get_by_label("Role").select_option("ignore")
    press(tab, "Other methods")

    tab.get_by_label("Method").first.select_option("c45")
    leaf = tab.get_by_role("spinbutton", name="Min leaf")
    leaf.fill("-1")
    press(tab, "Make the model")
    expect(tab.locator(".field:has([aria-invalid]) .error")).to_contain_text("Min leaf cannot be")
    leaf.fill("10")
    press(tab, "Make the model")
    expect(tab.locator("#tree")).to_be_visible()
    tab.go_back()
    expect(leaf).to_have_value("10")

    go(tab, "Compare")
    for method in ("card", "refined-nb", "nb-c45"):
        tab.uncheck(f"[value={method}]")
    press(tab, "Compare")
    with pytest.warns(bw.BayeswoodWarning, match="999"):
        tested = bw.evaluate(loans / "loans.xlsx", "estado", "nb", sheet="Loans", ignore="folio")
    expect(tab.locator("#comparison")).to_contain_text(f"{tested.accuracy:.1%}")
    go(tab, "nb")
    press(tab, "Make the model")
    expect(tab.locator(".tiles")).to_contain_text(f"{tested.accuracy:.1%}")

    tab.get_by_role("link", name=re.compile("^Runs")).click()
    for method in ("nb", "c45"):
        tab.locator("li", has_text=f". {method} for estado").get_by_role("checkbox").first.check()
    press(tab, "Set side by side")
    assert tab.locator(".numbers tbody tr").count() == 2
    expect(tab.frame_locator("iframe").first.locator("#tree")).to_be_attached()


def test_an_spss_file_gives_a_network_with_evidence(new_tab, monkeypatch, tmp_path):
    tab = new_tab()
    tab.set_input_files("[type=file]", EXAMPLES / "hogares.sav")
    expect(tab.locator(".rows")).to_contain_text("Red pública")
    for name, role in (("folio", "id"), ("factor", "survey_weight"), ("fecha", "ignore")):
        tab.get_by_role("group", name=name).get_by_label("Role").select_option(role)
    press(tab, "Apply")
    go(tab, "Network")
    press(tab, "Learn the network")
    tab.get_by_role("button", name="Rural").press("Enter")
    tab.reload()
    expect(tab.locator("#known")).to_contain_text("area (Área de residencia) = Rural")
    shown = tab.locator("[data-row]").last.get_attribute("data-value")
    go(tab, "Downloads")
    monkeypatch.chdir(tmp_path)
    Path("hogares.sav").write_bytes((EXAMPLES / "hogares.sav").read_bytes())
    run(*shlex.split(tab.locator("pre").first.inner_text())[1:], "-o", tmp_path / "net.json")
    assert download(tab, ".json")[1] == (tmp_path / "net.json").read_bytes()
    expected = network.read(tmp_path / "net.json").query("pobreza", {"area": "Rural"})
    assert float(shown) == pytest.approx(list(expected.values())[-1])


def test_a_saved_model_is_validated_on_a_later_file(new_tab, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    Path("later.names").write_text("a, b.\nx: continuous.\nzone: north, south.\n")
    zones = ("north", "south", "south")
    Path("later.data").write_text(
        "".join(f"{k},{zones[k % 3]},{'ab'[k > 25]}\n" for k in range(60))
    )
    rows = [{"x": k, "class": "ab"[k > 30]} for k in range(60)]
    rows.append(rows[0])  # or x would look like an identifier
    bw.fit(rows, "class", "nb").save("saved.json")
    tab = new_tab()
    drop(tab, "saved.json", Path("saved.json").read_bytes())
    go(tab, "Validate")
    tab.set_input_files("[type=file]", ["later.data", "later.names"])
    tab.fill("[name=by]", "zona")
    press(tab, "Validate")
    expect(tab.locator(".error:visible")).to_contain_text("Did you mean 'zone'")
    tab.fill("[name=by]", "zone")
    press(tab, "Validate")
    expect(tab.locator(".bayeswood")).to_contain_text("south")
    go(tab, "Downloads")
    run(*shlex.split(tab.locator("pre").first.inner_text())[1:], "--report", "later.html")
    assert download(tab, ".html")[1] == Path("later.html").read_bytes()


def test_long_work_is_cancelled_while_another_tab_goes_on(new_tab, site):
    tab, other = new_tab(), new_tab("es")
    tab.get_by_role("button", name="Wine").click()
    go(tab, "Compare")
    tab.get_by_text("How they are tested").click()
    tab.get_by_role("spinbutton", name="Repeats").fill("1000")
    press(tab, "Compare")
    expect(tab.get_by_role("status")).to_contain_text("Evaluating card")

    drop(other, "roto.xlsx", b"PK\3\4 cut short")
    expect(other.get_by_role("alert")).to_contain_text("No se puede leer roto.xlsx")

    tab.get_by_role("button", name="Cancel").click()
    expect(tab.get_by_role("status")).to_contain_text("Cancelled")
    expect(tab.get_by_role("spinbutton", name="Repeats")).to_have_value("1000")
    for thread in site.workspace._threads:
        thread.join(20)
        assert not thread.is_alive()
    assert tab.goto(tab.url.replace("s3cret", "other")).status == 403


def test_names_and_levels_stay_text(new_tab):
    def quoted(texts):
        return ",".join('"' + text.replace('"', '""') + '"' for text in texts)

    rows = [HOSTILE, *([HOSTILE[(k + n) % 2] for n in range(4)] for k in range(8))]
    tab, name = new_tab(), "<img id=made src=x>'ñ&.csv"
    drop(tab, name, "\n".join(map(quoted, rows)).encode())
    expect(tab.locator("h1")).to_have_text(name)
    tab.select_option("[name=target]", "2")
    press(tab, "Other methods")
    tab.select_option("[name=method]", "nb")
    press(tab, "Make the model")
    expect(tab.locator(".tiles")).to_be_visible()
    assert tab.locator("#made").count() == 0 and tab.title() != "run"
    for address in tab.locator(".top a, .tabs a").evaluate_all("all => all.map(a => a.href)"):
        page = tab.request.get(address).text()
        assert not any(text in page for text in (name, *HOSTILE[:2]))
    go(tab, "Data")
    assert tab.locator(".rows th").first.text_content() == HOSTILE[0]
