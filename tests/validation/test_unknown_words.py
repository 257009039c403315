"""A rise in unknown words is drift, and the unknown words of any new rows are not."""

import numpy as np
import pandas as pd
import pytest

import bayeswood


def tickets(seed, n_rows, new_share=0.0):
    draw = np.random.default_rng(seed)
    teams = draw.integers(2, size=n_rows)

    def text(team):
        words = (f"{'x' if draw.random() < new_share else 'w'}{n}" for n in draw.zipf(1.3, 8))
        return " ".join([*words, ("refund", "parcel")[team]])

    return pd.DataFrame({"note": list(map(text, teams)), "team": teams})


@pytest.mark.parametrize("method", ["nb", "refined-nb"])
def test_only_a_rise_is_reported(method, tmp_path):
    bayeswood.fit(tickets(0, 300), "team", method=method, text="note").save(tmp_path / "m.json")
    model = bayeswood.load(tmp_path / "m.json")
    assert "more unknown words" not in str(bayeswood.validate(model, tickets(1, 1000)))
    assert "'note' has more unknown words" in str(bayeswood.validate(model, tickets(1, 300, 0.2)))


def test_an_update_makes_its_words_known():
    model = bayeswood.fit(tickets(0, 300), "team", method="nb", text="note")
    model = model.update(tickets(1, 300, 0.5))
    assert "more unknown words" not in str(bayeswood.validate(model, tickets(2, 300, 0.25)))
