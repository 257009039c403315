"""What reading a file can say is said in Spanish too."""

import re
import tomllib

import pytest
from report.message_templates import templates_in
from support import ROOT

import bayeswood as bw
from bayeswood.base.messages import listening
from bayeswood.report.language import Language

SOURCE = ROOT / "src" / "bayeswood"
CATALOGUE = tomllib.loads((SOURCE / "report/templates/es-messages.toml").read_text("utf-8"))
READING = ("formats/**/*.py", "cells/*.py", "schema/*.py", "stats/findings.py")
# Texts there that are no messages: SQL, and the names of the months.
NOT_SHOWN = re.compile(
    r"(?s)(PRAGMA|CREATE|INSERT|UPDATE|DELETE|DROP|RENAME|EXPLAIN|LOCK|SAVEPOINT|SET) .*"
    r"|(.*\()?SELECT .*|.* (AS|TO|AND) .*|timestamp with time zone"
    r"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zç ]+"
)
SPANISH = Language("es")


def test_every_message_about_reading_has_a_translation():
    paths = [path for pattern in READING for path in SOURCE.glob(pattern)]
    templates = {t for path in paths for t in templates_in(path) if not NOT_SHOWN.fullmatch(t)}
    assert len(templates) > 100
    assert templates - CATALOGUE.keys() == set()


def test_each_whole_message_finds_its_own_translation():
    for english, spanish in CATALOGUE.items():
        if english[0].isupper() or english[-1] in ".?":
            values = [f"'{place}'" for place in range(english.count("{}"))]
            expected = re.sub(r"\{(?!\d?!?\})(.*?)\}", r"{{\1}}", spanish).replace("!}", "}")
            message = english.replace("%", "%%").replace("{}", "%s") % tuple(values)
            assert SPANISH.message(message) == expected.format(*values)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "a,b\n" + "1,2\n" * 1200 + "1,2,3\n",
            "La línea 1202 de t.csv tiene 3 valores, pero el encabezado de la línea 1 tiene 2.",
        ),
        ("a;b\n1,5;x\n", "Se leyó t.csv con separador punto y coma, marca decimal coma."),
        (
            "3 rows in line 2,b\n"
            + "".join(f"{n % 70},x\n" for n in range(99))
            + "one of them,x\n",
            "La columna '3 rows in line 2' debería tener números, pero tiene otra cosa en 1 celda: "
            "'one of them' en la línea 101. Corríjalas",
        ),
        (
            "id,b\n" + "".join(f"r{n},{n % 2}\n" for n in range(2000)),
            "Revise la columna 'id': parece un identificador, con 2\u202f000 valores distintos",
        ),
    ],
    ids=["error", "note", "the user's words", "finding"],
)
def test_real_messages_are_translated_with_their_parts(text, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text(text)
    told = []
    with listening(lambda kind, message: told.append(message)):
        try:
            told += [each["text"] for each in bw.describe("t.csv").to_dict()["warnings"]]
        except bw.BayeswoodError as error:
            told.append(str(error))
    assert expected in "\n".join(map(SPANISH.message, told))


def test_a_message_with_no_translation_is_left_whole():
    message = "Nothing in 3 rows, or in line 2, is like this"
    assert SPANISH.message(message) == Language("en").message(message) == message


def test_a_warning_of_drift_takes_its_sentences_from_the_pages():
    rows = [{"x": k % 50, "y": k % 40, "class": "ab"[k % 50 > 20]} for k in range(400)]
    told = []
    with listening(lambda kind, message: told.append(SPANISH.message(message))):
        bw.fit(rows, "class", "nb").predict_table([{"x": 900 + k, "y": None} for k in range(400)])
    assert "'x' se ha salido de rango" in told[-1] and " has " not in told[-1]
    assert "'y'" in told[-1] and told[-1].endswith("estas predicciones.")
