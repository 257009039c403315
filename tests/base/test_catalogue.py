"""Every message has its Spanish, and is made so that it can have one."""

import ast
import csv
import gettext
import pickle
from string import Formatter

import catalogue
import pytest

import bayeswood as bw
from bayeswood.base.language import DOMAIN, LOCALE, Language
from bayeswood.base.messages import listening
from bayeswood.base.options import as_flag
from bayeswood.base.phrases import Message, Remedy, counted, listed

SPANISH = Language("es")


def texts_of(value):
    return [value] if isinstance(value, str) else list(value)


def places_in(template):
    return {(name, spec, how) for _, name, spec, how in Formatter().parse(template) if name}


def test_the_catalogue_has_every_message_and_no_other():
    wanted, held = (
        {(each.context, each.id) for each in messages if each.id}
        for messages in (catalogue.extracted(), catalogue.spanish())
    )
    assert len(wanted) > 1000
    assert wanted == held, "run python scripts/catalogue.py, and translate what it adds"


def test_every_message_has_spanish_with_the_same_values():
    for message in (each for each in catalogue.spanish() if each.id):
        assert all(texts_of(message.string)) and not message.fuzzy, message.id
        for english, spanish in zip(texts_of(message.id), texts_of(message.string), strict=True):
            assert places_in(english) == places_in(spanish), english


def test_what_is_installed_was_compiled_from_the_catalogue():
    compiled = gettext.translation(DOMAIN, LOCALE, ["es"])
    for message in catalogue.spanish():
        if message.id and isinstance(message.id, str) and not message.context:
            assert compiled.gettext(message.id) == message.string, "run make setup"


def test_no_template_is_put_together_from_pieces():
    for path in catalogue.PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Call) and (places := catalogue.places_of(node)):
                for given in (node.args[n - 1] for n in places if n <= len(node.args)):
                    assert not isinstance(given, ast.JoinedStr | ast.BinOp), (path, node.lineno)


def test_a_message_has_a_value_for_each_of_its_places():
    for path in catalogue.PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Call) and catalogue.places_of(node) == (1,):
                names = {each.arg for each in node.keywords}
                if names and None not in names and isinstance(node.args[0], ast.Constant):
                    places = {name for name, _, _ in places_in(node.args[0].value)}
                    assert places == names, (path, node.lineno)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "a,b\n" + "1,2\n" * 1200 + "1,2,3\n",
            "La línea 1202 de t.csv tiene 3 valores, pero el encabezado de la línea 1 tiene 2.",
        ),
        ("a;b\n1,5;x\n", "Se leyó t.csv con separador punto y coma, marca decimal coma."),
        (
            "3 rows in line 2,b\n" + "".join(f"{n % 70},x\n" for n in range(99)) + "{rows},x\n",
            "La columna '3 rows in line 2' debería tener números, pero hay otra cosa en 1 celda: "
            "'{rows}' en la línea 101. Corríjalas",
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
            told.append(error.message)
    assert expected in "\n".join(map(SPANISH.text, told))


def test_the_users_own_words_are_never_translated():
    message = Message("Kept: {names}", names=listed(["rows", "yes"]))
    assert SPANISH.text(message) == "Conservados: 'rows', 'yes'"
    assert SPANISH.text("rows") == "rows"


def test_each_front_words_a_remedy_in_its_own_way():
    message = Message("Use {ignore}.", ignore=Remedy("ignore", "a b"))
    assert message == "Use ignore='a b'."
    assert Language(word_remedy=as_flag).text(message) == "Use --ignore 'a b'."
    assert (
        as_flag(Remedy("special", {"x": [-9]}, of_method=True)) == """--set 'special={"x": [-9]}'"""
    )
    assert as_flag(Remedy("fold_levels", False)) == "--no-fold-levels"


def test_an_error_keeps_its_message_on_the_way_from_a_worker():
    error = bw.BayeswoodError("On {rows}", rows=counted(2500, "row", "rows"))
    back = pickle.loads(pickle.dumps(error))
    assert (str(back), SPANISH.text(back.message)) == ("On 2,500 rows", "Con 2\u202f500 filas")


def test_a_long_cell_is_read_without_raising_the_limit_of_the_users_own_csv_reader(tmp_path):
    limit, long = csv.field_size_limit(), "x" * 200_000
    (tmp_path / "t.csv").write_text(f"a,b\n{long},1\ny,2\n")
    assert bw.read(tmp_path / "t.csv")["a"].to_pylist() == [long, "y"]
    assert csv.field_size_limit() == limit < len(long)
