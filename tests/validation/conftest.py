import numpy as np
import pandas as pd
import pytest

import bayeswood as bw


def make_loans(n_rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "income": rng.lognormal(10, 0.5, n_rows).round(),
            "ratio": rng.beta(2, 5, n_rows),
            "home": rng.choice(["own", "rent", "other"], n_rows, p=[0.5, 0.4, 0.1]),
            "region": rng.choice(["North", "South", "Isles"], n_rows, p=[0.6, 0.38, 0.02]),
            "w": rng.integers(0, 4, n_rows),
        }
    )
    risk = 8 - np.log(frame["income"]) + 4 * (frame["ratio"] - 0.3) + (frame["home"] == "rent")
    return frame.assign(y=np.where(rng.random(n_rows) < 1 / (1 + np.exp(-risk)), "bad", "good"))


@pytest.fixture(scope="session")
def loans():
    return make_loans


@pytest.fixture(scope="session")
def earlier():
    return make_loans(2000, 0).drop(columns=["region", "w"])


@pytest.fixture(scope="session")
def later():
    return make_loans(1200, 1)


@pytest.fixture(scope="session")
def model(earlier):
    """Its scores are nearly all different."""
    return bw.fit(earlier, "y", "nb", density="gaussian")


@pytest.fixture(scope="session")
def card(earlier):
    """Its scores have many ties."""
    return bw.fit(earlier, "y", "card", lines=8)
