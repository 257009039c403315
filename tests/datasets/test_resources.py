"""What a job on many rows takes, and what it does when they change under it."""

import json
import tracemalloc

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from support import run

import bayeswood as bw
from bayeswood.formats.text import delimited

pytestmark = pytest.mark.filterwarnings("ignore::bayeswood.BayeswoodWarning")


def test_memory_follows_the_budget_with_many_classes(tmp_path):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": rng.integers(0, 50, 30_000), "y": rng.integers(0, 1000, 30_000)})
    rows.to_parquet(path := tmp_path / "rows.parquet")
    model = bw.fit(rows, "y", "nb", nominal="y")
    tracemalloc.start()
    labels = model.predict(path, memory="10MB")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(labels) == 30_000 and peak < 100e6  # all the probabilities take 240 MB


def test_explanations_are_written_as_they_are_made(survey, tmp_path, monkeypatch):
    survey[:300].to_csv(path := tmp_path / "rows.csv", index=False)
    (model := bw.fit(survey, "y", "nb")).save(tmp_path / "model.json")
    explanation = model.explain(path)
    expected = json.loads(json.dumps(explanation.to_dict()))
    monkeypatch.delattr(type(explanation), "to_dict")  # which holds every row
    printed = run("explain", tmp_path / "model.json", path, "--json", "--memory", 1).stdout
    assert json.loads(printed) == expected


@pytest.mark.parametrize("memory", ["1GB", 1])
@pytest.mark.parametrize("change", [lambda text: text[: len(text) // 2], lambda text: text * 2])
def test_a_file_that_changes_while_it_is_read(survey, tmp_path, monkeypatch, memory, change):
    survey.to_csv(path := tmp_path / "rows.csv", index=False)
    text, blocks = path.read_bytes(), delimited.row_blocks

    def interrupted(*arguments):
        for number, block in enumerate(blocks(*arguments)):
            if number == 1:
                path.write_bytes(change(text))
            yield block

    monkeypatch.setattr(delimited, "row_blocks", interrupted)
    with pytest.raises(bw.BayeswoodError, match="changed while it was being read"):
        bw.fit(path, "y", "nb", memory=memory)


def merged(survey, reads):
    def partition(start):
        reads.append(start)
        return survey.assign(key=survey.index)[start : start + 500]

    meta = survey.assign(key=survey.index)[:0]
    left = dd.from_map(partition, range(0, 3000, 500), meta=meta, enforce_metadata=False)
    right = dd.from_pandas(pd.DataFrame({"key": range(3000), "other": 1.0}), npartitions=5)
    return left.merge(right, on="key", broadcast=False)


def test_a_frame_is_computed_once(survey):
    frame = merged(survey, reads := [])
    bw.fit(frame, "y", "nb-c45", id="key", memory=1)
    assert sorted(reads) == list(range(0, 3000, 500))


def test_predictions_of_a_shuffled_frame_can_be_lined_up(survey):
    model, frame = bw.fit(survey, "y", "nb"), merged(survey, [])
    with pytest.warns(bw.BayeswoodWarning, match="predict_table"):
        first = model.predict_proba(frame)
    assert (first == model.predict_proba(frame)).all()
    table = model.predict_table(frame, id="key").to_pandas().sort_values("key")
    assert table["prediction"].tolist() == model.predict(survey).tolist()
