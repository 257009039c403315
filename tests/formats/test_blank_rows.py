"""In scoring, a row with no values keeps its place, so that the answers line up with the input."""

import json

import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from support import run

import bayeswood as bw
from bayeswood import network
from bayeswood.cells.raw import ReadOptions
from bayeswood.formats.reader import Request, RereadNeeded, reader_for
from bayeswood.formats.text import decoding, delimited

TRAINING = [{"x": n % 9, "g": "pq"[n % 2], "y": "ab"[n % 9 > 5]} for n in range(60)]
NOTHING = {"x": None, "g": None}
ROWS = [NOTHING, {"x": 0, "g": "p"}, NOTHING, NOTHING, {"x": 8, "g": "q"}]
TEXT = 'x,g\n,\n0,p\n"",""\n , \n8,q\n'


@pytest.fixture(scope="module")
def model():
    return bw.fit(TRAINING, "y", "nb")


@pytest.mark.parametrize("block_bytes", [*range(6, 20), 1000])
@pytest.mark.parametrize("content", [TEXT, "x;g\r\n;\r\n0;p\r\n;\r\n;;\r\n8;q\r\n;\r\n\r\n"])
def test_a_row_of_separators(saved, monkeypatch, model, content, block_bytes):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", block_bytes)
    assert_array_equal(model.predict_proba(saved(content)), model.predict_proba(ROWS))


@pytest.mark.parametrize("blank", [",\n", '"",""\n'])
def test_wherever_a_block_or_a_workers_range_ends(saved, monkeypatch, model, blank):
    path = saved("x,g\n" + "0,p\n" * 3 + blank + "8,q\n" * 3)
    for size in range(14, 26):
        monkeypatch.setattr(decoding, "BLOCK_BYTES", size)
        monkeypatch.setattr(delimited, "PARTITION_BYTES", size)
        assert len(model.predict(path)) == 7
        with pytest.raises(RereadNeeded):  # so one reader goes through it all
            for part in reader_for(path, Request(ReadOptions(), scored=True)).shared_parts():
                part()


@pytest.mark.parametrize("suffix", [".xlsx", ".ods", ".tsv", ".jsonl", ".parquet"])
def test_in_other_formats(tmp_path, model, suffix):
    frame, path = pd.DataFrame(ROWS), tmp_path / f"rows{suffix}"
    {
        ".xlsx": lambda: frame.to_excel(path, index=False),
        ".ods": lambda: frame.to_excel(path, index=False, engine="odf"),
        ".tsv": lambda: frame.to_csv(path, index=False, sep="\t"),
        ".jsonl": lambda: path.write_text('{}\n{"x":0,"g":"p"}\n{}\n{}\n{"x":8,"g":"q"}\n'),
        ".parquet": lambda: frame.to_parquet(path),
    }[suffix]()
    assert_array_equal(model.predict_proba(path), model.predict_proba(ROWS))


def test_a_blank_line_in_a_file_of_one_column(saved):
    model = bw.fit(TRAINING, "y", "nb", ignore="g")
    assert_array_equal(model.predict_proba(saved("x\n\n0\n\n\n8\n\n")), model.predict_proba(ROWS))


@pytest.mark.filterwarnings("ignore:These rows are unlike the training rows")
def test_in_batches(saved, model):
    path = saved("x,g\n" + ",\n0,p\n,\n,\n8,q\n" * 8)
    assert_array_equal(model.predict_proba(path, memory="1kB"), model.predict_proba(ROWS * 8))


def test_explanations_and_networks(saved, model, tmp_path):
    path, net = saved(TEXT), network.fit(TRAINING, [("y", "x"), ("y", "g")])
    assert_array_equal(net.predict_proba(path, "y"), net.predict_proba(ROWS, "y"))
    model.save(tmp_path / "m.json")
    last = json.loads(run("explain", tmp_path / "m.json", path, "--row", 5, "--json").stdout)
    assert last["probabilities"] == pytest.approx(model.predict_one(ROWS[-1]))


def test_a_blank_row_is_not_learnt_from_or_tested_on(saved):
    model = bw.fit([row | {"w": 2} for row in TRAINING], "y", "nb", weight="w")
    path = saved("x,g,y,w\n0,p,a,1\n,,,\n8,q,b,1\n")
    assert model.update(path).to_dict()["n_rows"] == 62
