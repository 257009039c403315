"""The quick paths for few values, against NumPy and Arrow on both sides of their limits."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import bayeswood as bw
from bayeswood.cells import arrow
from bayeswood.cells.raw import ReadOptions
from bayeswood.datasets.source import draws
from bayeswood.formats.reader import Request
from bayeswood.formats.text.blocks import CODED_TEXT, parsed
from bayeswood.formats.text.decoding import Text
from bayeswood.formats.text.layout import layout_of
from bayeswood.kernels.binning import assign_bins
from bayeswood.kernels.counts import add_counts
from bayeswood.kernels.digests import GAP, fill_bits
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.table import Table
from bayeswood.stats.binning.unsupervised import weight_by_value
from bayeswood.trees.ranks import Ranked


@pytest.mark.parametrize("n_edges", [0, 1, 2, 9, 14, 15, 16, 17, 300])
def test_bins_are_those_of_a_plain_search(n_edges):
    edges = np.arange(n_edges, dtype=float)
    values = np.array([-np.inf, *np.arange(-1, n_edges + 1, 0.5), np.inf, np.nan])
    bins = np.empty(len(values), np.int32)
    assign_bins(values, edges, bins)
    assert_array_equal(bins, [*np.searchsorted(edges, values[:-1]), n_edges + 1])


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("n_values", [1, 50, 16_383, 16_384, 40_000])
def test_weight_by_value_is_that_of_sorting(n_values, is_weighted):
    rng = np.random.default_rng(0)
    values = rng.permutation(np.repeat([-0.0, 0.0, np.nan, *rng.normal(size=n_values)], 2))
    weights = rng.random(len(values)) if is_weighted else np.ones(len(values))
    distinct, places = np.unique(values, return_inverse=True)
    expected = distinct[:-1], np.bincount(places, weights)[:-1]
    assert_array_equal(weight_by_value(values, weights), expected)


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.string_view()])
@pytest.mark.parametrize("n_more", [0, 15_000, 20_000])
def test_distinct_texts_are_those_that_arrow_finds(kind, n_more):
    one_letter_apart = ["a" * i + "b" + "a" * (n - i - 1) for n in range(36) for i in range(n)]
    texts = [None, "ñ", "\0", "\0\0", *("a" * n for n in range(36)), *one_letter_apart]
    texts += map(str, range(n_more))
    whole = pa.array(list(np.random.default_rng(0).permutation(np.array(texts * 2, object))), kind)
    column = pa.chunked_array([whole[3:500], whole[:0], pa.array([""], kind), whole[500:]])
    expected = column.combine_chunks().dictionary_encode()
    values, places = arrow.distinct(column)
    assert values == expected.dictionary.to_pylist()
    assert_array_equal(places, expected.indices.fill_null(len(values)))


@pytest.mark.parametrize("kind", ["int8", "int32"])
def test_chunks_with_their_own_levels_share_one_list(kind):
    chunks = [
        pa.DictionaryArray.from_arrays(pa.array(codes, kind), pa.array(levels, "string"))
        for codes, levels in [([1, None, 0], ["b", "a"]), ([], []), ([2, 0, 0], ["a", "x", "c"])]
    ]
    values, places = arrow.distinct(pa.chunked_array([*chunks, chunks[0][1:]]))
    assert (values, places.tolist()) == (["b", "a", "x", "c"], [1, 4, 0, 3, 1, 1, 4, 0])


def test_a_polars_frame_scores_as_its_rows_do():
    rng = np.random.default_rng(0)
    texts = np.array(["a", "twelve bytes", "thirteen byte", "longer than sixteen bytes", None])
    rows = {name: rng.choice(texts, 300).tolist() for name in ("*", "^x$")}
    rows |= {"n": rng.random(300), "y": rng.choice(["no", "yes"], 300).tolist()}
    model, frame = bw.fit(rows, "y", "nb"), pl.DataFrame(rows)
    frame = pl.concat([frame[7:], frame[:2]], rechunk=False)
    assert_array_equal(model.predict_proba(frame), model.predict_proba(frame.to_dicts()))


def test_a_view_of_the_users_numbers_cannot_be_written_to():
    numbers = arrow.to_numpy(pa.array(np.arange(5.0))[2:], np.float64, np.nan)
    assert numbers.tolist() == [2, 3, 4]
    assert not numbers.flags.writeable


@pytest.mark.parametrize(("texts", "values"), [([], []), ([None], []), (["", None], [""])])
def test_columns_with_no_letters(texts, values):
    found, places = arrow.distinct(pa.chunked_array([texts], pa.string()))
    assert (found, places.tolist()) == (values, list(range(len(texts))))


def test_dictionary_codes_out_of_range_are_missing():
    def table(codes):
        column = pa.DictionaryArray.from_arrays(pa.array(codes, "int32"), ["a", "b"], safe=False)
        return pa.table({"x": column, "y": ["no", "yes", "no", "yes"]})

    broken, clean = table([0, 1, -7, 10**9]), table([0, 1, None, None])
    assert_array_equal(
        bw.fit(broken, "y", "nb").predict_proba(broken),
        bw.fit(clean, "y", "nb").predict_proba(clean),
    )


@pytest.mark.parametrize("n_classes", [2, 3, 5])
def test_rows_score_the_same_together_as_alone(n_classes):
    rng = np.random.default_rng(0)
    rows = {name: rng.normal(size=700) for name in "abcdefghi"} | {
        "y": rng.integers(n_classes, size=700)
    }
    model = bw.fit(rows, "y", "tan")
    alone = [list(model.predict_one(row).values()) for row in pa.table(rows).to_pylist()]
    assert_array_equal(model.predict_proba(rows), alone)


@pytest.mark.parametrize("longest", [10, 700_000])
def test_a_block_of_text_is_parsed_in_pieces_however_long_its_lines(longest):
    rows = [(at / 8, "w" * (longest if at == 20_000 else at % 7 + 1)) for at in range(60_000)]
    block = "".join(f"{number},{text}\r\n" for number, text in rows).encode()
    layout = layout_of(Text(Path("-"), None, b"x,y\n" + block), Request(ReadOptions()))
    table = parsed(layout, {"x": pa.float64(), "y": CODED_TEXT}, [], ".", block)
    assert list(zip(*table.to_pydict().values(), strict=True)) == rows


def test_draws_are_the_outputs_of_splitmix64():  # the first three from the state 0
    outputs = [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]
    assert draws(0, 0, np.arange(3)).tolist() == [(each >> 11) / 2**53 for each in outputs]


@pytest.mark.parametrize("n_rows", [0, 1, 255, 256, 257, 1000])
def test_counts_are_those_of_adding_row_by_row(n_rows):
    rng = np.random.default_rng(0)
    cells, codes = rng.integers(3, size=(2, n_rows), dtype=np.int32)
    weights, found, expected = rng.random(n_rows), np.zeros((3, 4)), np.zeros((3, 4))
    add_counts(cells, codes, weights, found)
    np.add.at(expected, (cells, codes), weights)
    assert_array_equal(found, expected)


@pytest.mark.parametrize("n_rows", [40, 20_000])
@pytest.mark.parametrize("odd_one", [None, np.nan, pd.NA, 1, "new"])
def test_a_frames_strings_score_the_same_whether_or_not_they_are_shared(n_rows, odd_one):
    rng = np.random.default_rng(0)
    shared = np.array(["one", "two", "1"], object)[rng.integers(3, size=n_rows)]
    classes = rng.choice(["no", "yes"], n_rows).tolist()
    model = bw.fit({"x": shared.tolist(), "y": classes}, "y", "nb")
    copies = np.array([text.upper().lower() for text in shared], object)
    for values in (shared, copies):
        values[2] = odd_one
        with warnings.catch_warnings(record=True) as said:
            warnings.simplefilter("always")
            found = model.predict_proba(pd.DataFrame({"x": values}, dtype=object)[::-1])
            expected = model.predict_proba([{"x": value} for value in values[::-1]])
        assert_array_equal(found, expected)
        assert len(said) == 2 * (odd_one is not pd.NA and odd_one == "new")


def test_bits_are_those_of_single_precision():
    values = np.array([0.0, -0.0, -1e-60, 0.3, -7.5, 1e-40, 1e38, 1e39, -np.inf, np.nan])
    bits = np.empty(len(values), np.uint32)
    fill_bits(values, bits)
    assert_array_equal(bits[:7], (values[:7].astype(np.float32) + np.float32(0)).view(np.uint32))
    assert_array_equal(bits[7:], GAP)


@pytest.mark.parametrize("start", [0, 1, 7, 8, 13])
@pytest.mark.parametrize("under_nulls", [2, 0])
def test_a_slice_of_coded_text_is_what_arrow_says(start, under_nulls):
    codes = np.random.default_rng(0).integers(0, 3, 60, np.int32)
    indices = arrow.from_numpy(np.where(codes == 2, np.int32(under_nulls), codes), codes == 2)
    cells = pa.chunked_array([pa.DictionaryArray.from_arrays(indices, ["a", "b"])]).slice(start, 39)
    assert_array_equal(arrow.distinct(cells)[1], codes[start : start + 39])
    assert arrow.as_list(cells) == cells.to_pylist()


@pytest.mark.parametrize("n_values", [0, 1, 16, 126, 127, 128])
def test_ranks_are_those_of_sorting(n_values):
    values = np.random.default_rng(0).choice([np.nan, *np.arange(n_values) - 2.0], 25_000)
    values[-1] = np.inf if n_values else np.nan
    schema = Schema((Column("x"), Column("class", ("a", "b"))), "class")
    arrays = {"x": values, "class": np.zeros(len(values), np.int32)}
    ranked = Ranked(Table(schema, arrays, np.ones(len(values))))
    distinct, places = np.unique(values, return_inverse=True)
    assert_array_equal(ranked.values[0], distinct[:-1])
    assert_array_equal(ranked.ranks[0], places)
