import numpy as np
import pandas as pd
import pytest

from bayeswood.datasets import inputs
from bayeswood.formats.databases import connection
from bayeswood.formats.text import decoding, delimited


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    """A few thousand rows then make many batches, and text goes through Arrow's reader."""
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 8000)
    monkeypatch.setattr(delimited, "SMALL_BYTES", 1000)
    monkeypatch.setattr(inputs, "BATCH_CELLS", 2000)
    monkeypatch.setattr(connection, "BATCH_CELLS", 2000)


@pytest.fixture
def survey():
    """Sorted by class, with gaps, and with a class and a level that only the last row has."""
    random, n = np.random.RandomState(0), 3000
    y = np.sort(random.choice(["a", "b"], n))
    frame = pd.DataFrame(
        {
            "x": (random.normal(size=n) + (y == "a")).round(3),
            "n": random.poisson(2 + (y == "b")),
            "job": np.where(random.rand(n) < 0.3, y, random.choice(["p", "q", "r"], n)),
            "area": random.choice(["rural", "urban"], n),
            "w": random.randint(0, 4, n),
            "y": y,
        }
    )
    frame = frame.mask((random.rand(*frame.shape) < 0.03) & (frame.columns != "w"))
    frame.loc[n - 1, ["job", "w", "y"]] = ["late", 1, "0 last"]
    return frame
