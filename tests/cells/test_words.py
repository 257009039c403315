"""The tokeniser against a slow obvious one, and what is taken for free text."""

import random
import unicodedata
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayeswood.base.work import using_threads
from bayeswood.cells.prose import holds_prose
from bayeswood.cells.values import MissingCodes
from bayeswood.cells.words import MOST_CHARACTERS, FoundWords, Vocabulary, as_texts, tokens_of


def tokens(text):
    found, is_in_word = [], False
    for character in unicodedata.normalize("NFC", text).replace("İ", "i").lower().replace("ς", "σ"):
        group = unicodedata.category(character)[0]
        if is_in_word and group in "LNM":
            found[-1] += character
        else:
            is_in_word = group in "LN"
            if group in "LNPS":
                found.append(character)
    return found


def words(text):
    return {*tokens(text), *map(" ".join, pairwise(tokens(text)))}


def prepared(*values):
    return as_texts(values, MissingCodes([]))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("WIN £100, now!!", ["win", "£", "100", ",", "now", "!", "!"]),
        ("¿Que\u0301 pasó,\u00a0señor?", ["¿", "qué", "pasó", ",", "señor", "?"]),
        ("ΟΔΟΣ οδος İzmir", ["οδοσ", "οδοσ", "izmir"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("don't ❤\ufe0fyou", ["don", "'", "t", "❤", "you"]),
    ],
)
def test_tokens(text, expected):
    assert tokens_of(prepared(text)[0]) == expected


def test_every_character_is_classed_and_lowered_by_the_rule():
    codes = [
        *range(0x3400),
        *range(0xA000, 0xAC00),
        *range(0xD7F0, 0xD810),
        *range(0xF900, 0x20010),
    ]
    for start in range(0, len(codes), 5000):
        text = " ".join(f"a{chr(c)} {chr(c)}" for c in codes[start : start + 5000])
        found = tokens_of(prepared(text)[0])
        assert found == tokens(text)
        assert tokens_of(np.array([" ".join(found)], object)[0]) == found


@given(st.lists(st.text(st.sampled_from("abÁ\u0301 .😀Σ\n1"), min_size=2), min_size=1))
def test_a_row_has_the_set_of_its_tokens_and_pairs(values):
    texts = prepared(*values)
    found = FoundWords(texts)
    spelt = found.spelt(np.arange(len(found)))
    some = Vocabulary(spelt[::2])
    for row, text in enumerate(texts):
        assert sorted(spelt[n] for n in found.sets.of(row)) == sorted(words(text))
        assert {some.words[n] for n in some.sets(texts).of(row)} == words(text) & {*some.words}


def test_threads_find_the_same_words():
    draw = random.Random(0)
    texts = prepared(*(f"w{draw.randrange(900)} x{draw.randrange(90)}" for _ in range(16_000)))
    found = []
    for threads in (1, 3):
        with using_threads(threads):
            each = FoundWords(texts)
        found.append((each.spelt(np.arange(len(each))), each.sets.words.tolist()))
    assert found[0] == found[1]


def test_missing_and_long_texts():
    values = [None, float("nan"), " \n", "NA", "none given", 12.0, "x" * (MOST_CHARACTERS + 5)]
    texts = as_texts(values, MissingCodes(["None given"]))
    assert texts.tolist() == ["", "", "", "", "", "12", "x" * MOST_CHARACTERS]


FIRST = [
    "Ana",
    "John",
    "Wei",
    "Olga",
    "Pedro",
    "Aisha",
    "Tom",
    "Lucía",
    "Marta",
    "Ivan",
    "Kofi",
    "Noor",
]
LAST = [
    "García",
    "Smith",
    "Chen",
    "Petrov",
    "Okafor",
    "Khan",
    "Soto",
    "Müller",
    "Rossi",
    "Dubois",
    "Tanaka",
    "Silva",
    "Novak",
]
WORDS = [
    "my",
    "card",
    "was",
    "not",
    "working",
    "refund",
    "please",
    "late",
    "order",
    "broken",
    "the",
    "is",
    "a",
    "new",
    "login",
    "help",
]
SPANISH = [
    "quiero",
    "comprar",
    "un",
    "coche",
    "pagar",
    "mis",
    "deudas",
    "reformar",
    "la",
    "casa",
    "para",
    "el",
    "negocio",
    "de",
]


def phrase(draw, pool, low, high):
    return " ".join(draw.choices(pool, k=draw.randint(low, high)))


COLUMNS = {
    "sentences": (True, lambda d: phrase(d, WORDS, 5, 20).capitalize() + "."),
    "phrases": (True, lambda d: phrase(d, WORDS, 2, 3)),
    "spanish": (True, lambda d: phrase(d, SPANISH, 2, 5)),
    "shouted": (True, lambda d: phrase(d, WORDS, 3, 8).upper()),
    "subject": (True, lambda d: phrase(d, WORDS, 3, 5).title()),
    "sparse": (True, lambda d: phrase(d, WORDS, 4, 9) if d.random() < 0.15 else ""),
    "people": (False, lambda d: f"{d.choice(FIRST)} {d.choice(LAST)} {d.choice(LAST)}"),
    "capitals": (False, lambda d: f"{d.choice(LAST)} {d.choice(LAST)}, {d.choice(FIRST)}".upper()),
    "streets": (False, lambda d: f"{d.randrange(999)} {d.choice(WORDS)} street, {d.choice(WORDS)}"),
    "calles": (False, lambda d: f"Calle de la {d.choice(SPANISH)} {d.randrange(99)}, Madrid"),
    "codes": (False, lambda d: f"AB {d.randrange(9999)} XY"),
    "dates": (False, lambda d: f"{d.randrange(1, 29)} de marzo de {d.randrange(1990, 2020)}"),
    "categories": (False, lambda d: f"{d.choice(WORDS[:6])} of the {d.choice(WORDS[:5])}"),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_what_is_taken_for_free_text(name):
    (expected, make), draw = COLUMNS[name], random.Random(1)
    assert holds_prose(pa.chunked_array([[make(draw) for _ in range(400)]]), name) == expected
