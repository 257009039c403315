"""Text columns through each back end, on characters about which runtimes disagree."""

import random
import unicodedata
from functools import cache

import pytest
from export.runners import connect, load, run_jobs

import bayeswood
from bayeswood.web.answers import Answerer

WORDS = (
    *("café", "İstanbul", "ΟΔΟΣ", "οδος", "straße", "ẞ", "ǅ", "Ⓐ", "𐐀𐐁", "𐕰𐕱", "ꟀꟁⰯ", "한글", "≠"),
    *(
        "हिन्दी",
        "क़",
        "ệ",
        "ǰ",
        "J̌",
        "K",
        "Å",
        "🫠",
        "👩‍💻",
        "£",
        "'",
        "\\",
        "%",
        "_",
        "x²",
        "٣",
        "12",
    ),
    *(
        "constructor",
        "</script>",
        "q̣̇",
        "ᾈ",
        "\u0f73",
        "\U0001d15e",
        "\u037e",
        "NA",
        "a\u1ac1\u0301",
        "가\u11a7",
    ),
)
GAPS = (" ", " ", " ", "", "\n", "\u00a0", "\u200b", "\u0301", " \u0301", "\x1f", "\ufeff", "-")


def text_of(draw, words):
    forms = (str, str.upper, str.lower, lambda word: unicodedata.normalize("NFD", word))
    return "".join(draw.choice(forms)(word) + draw.choice(GAPS) for word in words)


@cache
def model_of(method):
    draw = random.Random(0)
    teams = [draw.randrange(2) for _ in range(400)]
    texts = [text_of(draw, [draw.choice(WORDS[k::2]), *draw.sample(WORDS, 2)]) for k in teams]
    rows = {
        "note": ["" if k and n % 9 == 0 else texts[n] for n, k in enumerate(teams)],
        "size": [k + 3 * draw.random() for k in teams],
        "team": ["ab"[k] for k in teams],
    }
    missing = ["note=Sin Más", "note=99"]
    return bayeswood.fit(rows, "team", method=method, text="note", missing=missing)


@cache
def new_rows():
    draw = random.Random(1)
    texts = [text_of(draw, draw.choices(WORDS, k=draw.randrange(1, 5))) for _ in range(200)]
    while len(texts) < 300:
        letter = chr(draw.randrange(1, 0x20000))
        if unicodedata.category(letter) not in ("Cn", "Cs"):
            texts.append(letter.join(draw.sample(WORDS, 3)))
    texts += [
        None,
        "",
        "\x1f\u3000",
        "\ufeff",
        " NA\x85",
        "N/A!",
        "SIN MÁS ",
        "99.0",
        "12",
        "한글 가\u11a7 한\u11a7",
    ]
    texts += ["🫠" * n + " café £" for n in (29_994, 29_995, 29_996)]
    return [{"note": text, "size": 3 * draw.random()} for text in texts]


def check(model, answers):
    expected = model.predict_proba(new_rows())
    assert len(set(expected[:, 0].round(9))) > 2
    for row, answer, own in zip(new_rows(), answers, expected, strict=True):
        assert answer[1:3] == pytest.approx(own, abs=1e-9), ascii(row)[:200]


@pytest.mark.parametrize("language", ["python", "javascript", "csharp"])
def test_programs_equal_the_library(language, request):
    models = list(map(model_of, ("nb", "refined-nb", "logistic", "card", "c45", "tan")))
    found = run_jobs(language, [(model, new_rows()) for model in models], request)
    for model, answers in zip(models, found, strict=True):
        assert "note" in model.attributes
        check(model, answers)


@pytest.mark.parametrize("engine", ["postgresql", "duckdb"])
@pytest.mark.parametrize("method", ["card", "c45"])
def test_queries_equal_the_library(method, engine, request):
    model = model_of(method)
    with connect(engine, request) as connection:
        load(
            connection, [row | {"n": n} for n, row in enumerate(new_rows())], ["n", "note", "size"]
        )
        found = connection.execute(model.export("sql", dialect=engine, sql_keep="n")).fetchall()
    check(model, [answer[1:] for answer in sorted(found)])


@pytest.mark.parametrize("method", ["refined-nb", "card"])
def test_the_service_equals_the_library(method):
    model = model_of(method)
    answers = Answerer(model, {"reasons": 2}).explain(new_rows())
    check(model, [(each["prediction"], *each["probabilities"].values()) for each in answers])
    assert any(reason.startswith("note has") for each in answers for reason in each["reasons"])


@pytest.mark.parametrize(
    ("method", "language", "options"),
    [
        *(("card", language, {}) for language in ("c", "xlsx", "pmml", "onnx", "sql")),
        *(("card", "sql", {"dialect": dialect}) for dialect in ("sqlite", "mysql")),
        ("nb", "sql", {"dialect": "duckdb"}),
    ],
)
def test_other_back_ends_refuse_and_name_the_column(method, language, options):
    with pytest.raises(bayeswood.BayeswoodError, match="text column 'note'"):
        model_of(method).export(language, **options)


def test_a_cards_reasons_equal_the_librarys(request):
    model, rows, module = model_of("card"), new_rows(), {}
    expected = [
        each or None for each in model.predict_table(rows, reasons=1)["reason_1"].to_pylist()
    ]
    assert any(str(reason).startswith("note has") for reason in expected)
    exec(model.export("python", reasons=1), module)
    assert [next(iter(module["reasons"](row)), None) for row in rows] == expected
    with connect("duckdb", request) as connection:
        load(connection, rows, ["note", "size"])
        found = connection.execute(model.export("sql", dialect="duckdb", reasons=1)).fetchall()
    assert [answer[-1] or None for answer in found] == expected
