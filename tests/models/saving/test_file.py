"""The model file: newer ones are refused, and damage gives at worst an error."""

import json
import random
import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import NETWORKS, fit_suited, run

import bayeswood as bw
from bayeswood.api.models.model import Model
from bayeswood.methods import NAMES
from bayeswood.models.saving import file

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")

VARIANTS = {name: (name, {}) for name in NAMES} | {
    "sbc": ("sbc", {"sample_fraction": 1.0}),
    "given-prior": ("nb", {"prior": "uniform", "alpha": 0, "cuts": {"x": [0, "<1"]}}),
    **{kind: ("nb", {"density": kind}) for kind in ("gaussian", "poisson", "kernel", "weka")},
}
every_variant = pytest.mark.parametrize("variant", VARIANTS)
STRANGE = [
    *(None, True, "", "y", "x", [], [[]], {}, 0, 1, -1, 2, 7, 0.5, -0.0, 5e-324, 1e308, -1e308),
    *(2**31 - 1, -(2**31), 2**31, 2**63, 10**30),
]


def rows(n_rows=150):
    rng = np.random.default_rng(0)
    x = rng.gamma(2, size=n_rows).round(1)
    a, b = rng.choice(list("pqr"), n_rows), rng.choice(list("st"), n_rows)
    frame = pd.DataFrame({"x": x, "a": a, "b": b}).mask(rng.random((n_rows, 3)) < 0.05)
    return frame.assign(y=np.where(x > 2.5, "high", np.where((a == "p") != (b == "s"), "u", "v")))


ROWS = rows()
NEW = bw.read(ROWS[:30])


@cache
def text_of(variant):
    method, options = VARIANTS[variant]
    return file.dumps(fit_suited(ROWS, "y", method, **options)._fitted)


def test_a_newer_format_is_refused_whatever_it_holds(tmp_path):
    path = tmp_path / "future.json"
    path.write_text('{"novelty": [1], "format": "bayeswood-model", "version": 99}')
    with pytest.raises(bw.BayeswoodError, match="future.json has format version 99.*Upgrade"):
        bw.load(path)
    result = run("show", path)
    assert result.exit_code and "Upgrade" in result.stderr


@pytest.mark.parametrize(
    "text",
    [
        b"",
        b"[]",
        b"a,b\n1,2\n",
        b"\x80\x04\x95",
        b'{"format": "other", "version": 1}',
        b"[" * 10**5,
    ],
    ids=lambda text: repr(text[:12]),
)
def test_another_kind_of_file_is_refused(text):
    with pytest.raises(bw.BayeswoodError, match="not a bayeswood model file"):
        file.loads(text)


def test_a_network_file_is_sent_to_what_opens_it():
    with pytest.raises(bw.BayeswoodError, match="holds a network.*bayeswood network show"):
        bw.load(NETWORKS / "discrete.json")


def test_a_version_that_never_was_is_damage():
    with pytest.raises(bw.BayeswoodError, match="damaged"):
        file.loads(text_of("nb").replace(b'"version":3', b'"version":0'))


def test_a_file_that_an_editor_saved_again_still_opens(tmp_path):
    text = json.dumps(json.loads(text_of("nb")), indent=2, sort_keys=True).replace("\n", "\r\n")
    (tmp_path / "model.json").write_bytes(text.encode("utf-8-sig"))
    assert str(bw.load(tmp_path / "model.json")) == str(Model(file.loads(text_of("nb"))))


@pytest.mark.parametrize("method", ["nb", "c45", "lbr"])
@pytest.mark.parametrize(
    "labels", [[False, True], [0, 1], [-1, 2**53 + 1], [0.5, 2.5], ["0", "01"], ["año", 'a"\\\n']]
)
def test_labels_keep_their_type(method, labels, tmp_path):
    model = bw.fit([{"a": a, "y": y} for a, y in zip("pq", labels, strict=True)] * 9, "y", method)
    model.save(tmp_path / "model.json")
    loaded = bw.load(tmp_path / "model.json")
    for found in (loaded.classes, loaded.predict([{"a": "p"}, {"a": "q"}]).tolist()):
        assert sorted(map(repr, found)) == sorted(map(repr, labels))


@every_variant
def test_a_truncated_file_is_refused(variant):
    text = text_of(variant).rstrip()
    for length in np.linspace(0, len(text) - 1, 25).astype(int):
        with pytest.raises(bw.BayeswoodError, match="damaged"):
            file.loads(text[:length])


def use(text):
    """Whether the file opened. If it does, the model must work."""
    try:
        model = Model(file.loads(text))
    except bw.BayeswoodError:
        return False
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # absurd numbers may overflow on the way
        assert str(model) and json.dumps(model.to_dict())
        file.loads(file.dumps(model._fitted))
        assert sum(model.predict_one({}).values()) == pytest.approx(1)
        try:
            probabilities = model.predict_proba(NEW)
        except bw.BayeswoodError:  # a column was renamed, say
            return True
    assert probabilities.min() >= 0
    assert_allclose(probabilities.sum(axis=1), 1)
    return True


def spots(node, path=()):
    """The path of every value in a document, with just the ends of a long list."""
    if isinstance(node, dict | list):
        keys = list(node) if isinstance(node, dict) else range(len(node))
        for key in keys if isinstance(node, dict) or len(keys) < 6 else [0, 1, keys[-1]]:
            yield (*path, key)
            yield from spots(node[key], (*path, key))


def mutations(text, seed, how_many):
    """(what was done, the text). Each kind of field gets an equal share."""
    rng, kinds = random.Random(seed), {}
    for path in spots(json.loads(text)):
        if "options" not in path[:-1]:
            kinds.setdefault(tuple(key for key in path if isinstance(key, str)), []).append(path)
    for _ in range(how_many):
        *above, key = path = rng.choice(rng.choice(list(kinds.values())))
        document = parent = json.loads(text)
        for step in above:
            parent = parent[step]
        old, chance = parent[key], rng.random()
        if chance < 0.2:
            del parent[key]
        elif chance < 0.6 and isinstance(old, list) and old:
            parent[key] = rng.choice([old[::-1], old + old[-1:], [rng.choice(STRANGE)] * len(old)])
        elif chance < 0.5 and isinstance(old, int | float):
            parent[key] = rng.choice([old + 1, old - 1, -old])
        else:
            parent[key] = rng.choice(STRANGE)
        yield f"{path}: {old!r:.80} became {parent!r:.200}", json.dumps(document).encode()


@every_variant
def test_a_changed_value_gives_an_error_or_a_working_model(variant):
    outcomes = set()
    for what, text in mutations(text_of(variant), variant, 200):
        try:
            outcomes.add(use(text))
        except Exception as error:
            raise AssertionError(what) from error
    assert outcomes == {True, False}


@every_variant
def test_a_changed_byte_gives_an_error_or_a_working_model(variant):
    rng, outcomes = random.Random(variant), set()
    for _ in range(30):
        text = bytearray(text_of(variant))
        text[rng.randrange(len(text))] = rng.choice(b'0123456789-e,"]\x00\xff')
        outcomes.add(use(bytes(text)))
    assert False in outcomes
