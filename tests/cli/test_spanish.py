"""`--lang es` on every command: results, notes, warnings and errors."""

import json
import re
import shlex
from pathlib import Path
from string import Formatter

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from support import command_line, run

import bayeswood as bw
from bayeswood.base import language
from bayeswood.methods import NAMES

LABELS = {"P1": "Zona-urbana", "P2": "Edad-jefe", "P3": "Techo-casa", "Y": "Hogar-pobre"}
VALUES = {"P1": {1: "ciudad", 2: "campo"}, "Y": {1: "pobre", 2: "holgado"}}
VALUES["P3"] = {1: "teja", 2: "paja", 3: "zinc"}
# All that may be left when the catalogue says nothing: the data's words, and the product's names.
KNOWN = {
    *" ".join([*LABELS.values(), *(v for each in VALUES.values() for v in each.values())])
    .lower()
    .replace("-", " ")
    .split(),
    *" ".join(NAMES).replace("-", " ").split(),
    *"hogares otros sav json csv xlsx html tex svg red modelo informe tablas figuras".split(),  # noqa: SIM905
    *"gini mcc psi woe mcnemar friedman wilcoxon delong spss utf cov bic".split(),  # noqa: SIM905
}
COMMANDS = [
    "describe hogares.sav -t Y",
    *(f"fit hogares.sav -t Y -m {method}" for method in NAMES),
    "fit hogares.sav -t Y -m nb --set density=kernel -o modelo.json --report informe.html",
    "show card.json --importance",
    "show card.json --scorecard",
    "show nb.json --scorecard",
    "show chaid.json --rules",
    *(f"explain {each}.json hogares.sav" for each in ("nb", "card", "chaid", "aode", "refined-nb")),
    "evaluate hogares.sav -t Y -m nb --min-confidence 0.7 --repeats 2 -o tablas.csv",
    "compare hogares.sav -t Y -m nb -m c45 --metric log_loss --figures figuras",
    "study hogares.sav otros.sav -t Y -m nb -m c45 -m tan --folds 3",
    "validate card.json otros.sav --by P1 --costs [[0,1],[5,0]] --fail-on-drift",
    "update nb.json otros.sav -o modelo.json",
    "merge nb.json nb.json -o modelo.json",
    "plot nb.json -o figuras.svg",
    "network learn hogares.sav -o modelo.json",
    "network show red.json --tables --data hogares.sav",
    "network query red.json Y -e P3=teja --do P1=campo",
    "network bootstrap hogares.sav --repeats 5",
    "fit hogares.sav -t Y -m nb --set bins=0",
    "fit hogares.sav -t P9",
    "show hogares.sav",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("spanish"), np.random.default_rng(0)
    for name, shift in (("hogares", 0), ("otros", 25)):
        rows = pd.DataFrame(
            {"P1": rng.integers(1, 3, 400), "P2": rng.integers(20, 70, 400) + shift}
        )
        rows["P3"] = np.where(rng.random(400) < 0.2, np.nan, rng.integers(1, 4, 400))
        odds = 3 * (rows.P1 - 1.7) + 2 * (rows.P3 == 2) - 2 * rows.P3.isna() + (rows.P2 > 50) * 2
        rows["Y"] = np.where(odds + rng.logistic(size=400) > 1, 1, 2)
        path = folder / f"{name}.sav"
        pyreadstat.write_sav(
            rows.astype(float), path, column_labels=LABELS, variable_value_labels=VALUES
        )
    for method in ("nb", "card", "chaid", "aode", "refined-nb"):
        bw.fit(folder / "hogares.sav", "Y", method).save(folder / f"{method}.json")
    assert run("network", "learn", folder / "hogares.sav", "-o", folder / "red.json").exit_code == 0
    return folder


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


class Mute:
    """A catalogue that keeps a message's values, and none of its words."""

    def gettext(self, template):
        places = Formatter().parse(template)
        return (
            " ".join(
                "{" + n + (f"!{c}" if c else "") + f":{s}}}"
                for _, n, s, c in places
                if n and n.isidentifier()
            )
            or "·"
        )

    def pgettext(self, context, template):
        return "·"

    def npgettext(self, context, one, many, number):
        return "·"


def words_left(text):
    text = re.sub(r"--[\w-]+( \S+)?", "", text)  # a remedy
    return {word for word in re.findall(r"[a-z]{3,}", text.lower()) if word not in KNOWN}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_word_that_a_command_prints_comes_from_the_catalogue(command, monkeypatch):
    monkeypatch.setattr(language, "_catalogue", lambda code: Mute())
    printed = run(*shlex.split(command), "--lang", "es").output
    assert printed and words_left(printed) <= {"error", "bins", "importance"}  # names


@pytest.mark.parametrize("ending", ["html", "tex", "md"])
@pytest.mark.parametrize("job", ["evaluate", "compare", "validate"])
def test_so_does_every_word_of_a_page_or_a_table(job, ending, monkeypatch):
    monkeypatch.setattr(language, "_catalogue", lambda code: Mute())
    result = {
        "evaluate": lambda: bw.evaluate("hogares.sav", "Y", "chaid", folds=2),
        "compare": lambda: bw.compare("hogares.sav", "Y", ["nb", "tan"], folds=2),
        "validate": lambda: bw.validate("card.json", "otros.sav", by="P1"),
    }[job]()
    (result.report if ending == "html" else result.save)(f"informe.{ending}", lang="es")
    text = Path(f"informe.{ending}").read_text("utf-8")
    text = re.sub(
        r'(?s)<(style|script|section id="repeat").*?</(style|script|section)>|<[^>]*>|&\w+;',
        " ",
        text,
    )
    assert words_left(re.sub(r"\\label{.*?}|\\begin.*|\\end.*|\\[a-z]+", "", text)) <= {
        "bayeswood",
        "roc",
    }


def every_command():
    group = command_line()
    for name in group.list_commands(None):
        inner = getattr(group.get_command(None, name), "commands", None)
        yield from ([name, each] for each in inner) if inner else [[name]]


@pytest.mark.parametrize("words", [*every_command()], ids=" ".join)
def test_every_command_refuses_a_mistake_in_spanish(words):
    printed = run(*words, "--lang", "es", "--nada").stderr
    assert printed.startswith("Uso: ") and "No existe la opción" in printed


def test_the_environment_sets_the_language_and_the_flag_wins():
    words, spanish = ("show", "nb.json", "--importance"), {"BAYESWOOD_LANG": "es"}
    assert "importancia" in run(*words, env=spanish).output
    assert (
        run("--lang", "es", *words).output
        == run(*words, "--lang=es").output
        == run(*words, env=spanish).output
    )
    assert run(*words, "--lang", "en", env=spanish).output == run(*words).output
    assert run(*words, env={"LANG": "es_PE.UTF-8", "LANGUAGE": "es"}).output == run(*words).output


@pytest.mark.parametrize(
    "command",
    [
        "describe hogares.sav --json",
        "validate card.json otros.sav --json",
        "predict nb.json otros.sav",
        "export card.json --to sql",
    ],
)
def test_what_a_program_reads_is_the_same_in_any_language(command):
    assert run(*command.split(), "--lang", "es").stdout == run(*command.split()).stdout


def test_the_model_file_is_the_same_in_any_language():
    run("fit", "hogares.sav", "-t", "Y", "-m", "card", "-o", "modelo.json", "--lang", "es")
    assert json.loads(Path("modelo.json").read_bytes()) == json.loads(
        Path("card.json").read_bytes()
    )


def test_a_sheet_has_spanish_headings_and_the_same_numbers():
    result = bw.validate("card.json", "otros.sav", by="P1")
    sheets = []
    for lang in ("en", "es"):
        result.save("tablas.xlsx", lang=lang)
        sheets.append(
            [list(row) for row in openpyxl.load_workbook("tablas.xlsx").worksheets[0].values]
        )
    english, spanish = sheets
    assert (english[0][1], spanish[0][1]) == ("n_rows", "filas")
    assert [row[0] for row in spanish[1:]] == ["(todos)", "ciudad", "campo"]
    assert [row[1:5] for row in english[1:]] == [row[1:5] for row in spanish[1:]]


@pytest.mark.parametrize(
    "command",
    [
        "validate card.json otros.sav --by P1",
        "network show red.json",
        "evaluate hogares.sav -t Y -m nb",
        "show chaid.json",
    ],
)
def test_columns_and_levels_show_their_labels_in_print_and_on_the_page(command):
    printed = run(*command.split()).stdout
    run(*command.split(), "--report", "informe.html")
    page = re.sub(
        r"(?s)<(style|script).*?</\1>|<[^>]*>", " ", Path("informe.html").read_text("utf-8")
    )
    for text in (printed, page):
        assert "pobre" in text and not re.search(r"(?<![\w.])[12]\.0(?![\d%])\s+\d{3}", text)
    for text in (page,) if command.startswith("evaluate") else (printed, page):
        assert "Zona-urbana" in text and "Hogar-pobre" in text and "ciudad" in text
