"""Weka's ARFF files."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from bayeswood.base.arrays import Floats
from bayeswood.base.messages import BayeswoodError, warn
from bayeswood.base.phrases import Message, Remedy, counted, listed
from bayeswood.cells import arrow
from bayeswood.cells.limits import check_cells
from bayeswood.cells.notes import Notes, field_of
from bayeswood.cells.numbers import PLAIN
from bayeswood.cells.raw import Raw
from bayeswood.formats.declared.arff_header import ArffAttribute, attributes_of, tokens_of, unquoted
from bayeswood.formats.reader import Request
from bayeswood.formats.text.decoding import Text, lines_of

SUFFIXES = (".arff",)
OPENING = rb"(?i)(?:\s|%[^\r\n]*+)*+@relation\s"
_WEIGHT = "instance_weight"
_SMALL_BYTES = 50_000
_FEW_STRINGS, _SENTENCE = 20, 3


def read(path: Path, request: Request) -> Raw:
    """The file's rows. Nominal attributes keep the declared order of their levels."""
    text = Text(path, request.options.encoding, request.piped)
    attributes, data_line = attributes_of(text.lines(), text.name)
    attributes = [_as_id(each) if each.name in request.verbatim else each for each in attributes]
    parts, n_rows = [np.empty((len(attributes) + 1, 0))], 0
    for first_line, block in _data_blocks(text, data_line):
        n_rows += block.count(b"\n") or block.count(b"\r")
        if b"{" in block:
            check_cells(n_rows, len(attributes), text.name)
        part = _plain_rows(block, attributes) if len(block) > _SMALL_BYTES else None
        parts.append(_rows(block, attributes, first_line, text.name) if part is None else part)

    def values(place: int) -> Floats:
        return np.concatenate([part[place] for part in parts])

    columns = [_column(values(place), attribute) for place, attribute in enumerate(attributes)]
    fields = [
        field_of(attribute.name, cells, Notes(prose=_holds_sentences(attribute)))
        for attribute, cells in zip(attributes, columns, strict=True)
    ]
    table = pa.Table.from_arrays(columns, schema=pa.schema(fields))
    bags = tuple(attribute.name for attribute in attributes if attribute.kind == "relational")
    if bags and request.expected is None:
        warn("Left out {bags}: no method learns from a relational attribute.", bags=listed(bags))
    weight = None
    if (values(-1) != 1).any():
        weight = _weight_name(table, request, text.name)
        table = table.append_column(weight, arrow.from_numpy(values(-1)))
    facts = {"format": "ARFF", "encoding": text.encoding or "utf-8"}
    return Raw(table, facts, weight=weight, unusable=bags)


def _holds_sentences(attribute: ArffAttribute) -> bool:
    """Strings that are too few for free text to be detected are judged by their length."""
    if attribute.kind != "string" or not 0 < len(attribute.levels) < _FEW_STRINGS:
        return False
    return sum(len(text.split()) for text in attribute.levels) >= _SENTENCE * len(attribute.levels)


def _as_id(attribute: ArffAttribute) -> ArffAttribute:
    """A number would lose digits, and a date its time."""
    if attribute.kind not in ("numeric", "date"):
        return attribute
    return ArffAttribute(attribute.name, "string", {}, omitted="0")


def _weight_name(table: pa.Table, request: Request, source: str) -> str:
    name = _WEIGHT
    while name in table.column_names:
        name += "_"
    if request.expected is None and request.weight not in (None, name):
        raise BayeswoodError(
            "The rows of {source} have weights of their own, so no column can be the weight. To "
            "take them as survey weights, use {survey_weight}.",
            source=source,
            survey_weight=Remedy("survey_weight", name),
        )
    return name


def _data_blocks(text: Text, data_line: int) -> Iterator[tuple[int, bytes]]:
    """The text below @data in blocks, each with the number of its first line."""
    done = 0
    for block in text.blocks():
        if done < data_line:
            above = list(islice(lines_of(block), data_line - done))
            block = block[len("".join(above).encode()) :]
            done += len(above)
        yield done + 1, block
        done += block.count(b"\n") or block.count(b"\r")


def _rows(block: bytes, attributes: list[ArffAttribute], first_line: int, source: str) -> Floats:
    """The block's values, shape (attributes + 1, rows). The last are the weights."""
    known: list[dict[str, float]] = [{"?": np.nan} for _ in attributes]
    lines = [(n, line) for n, line in enumerate(lines_of(block), first_line) if line.strip()]
    rows: list[Floats] = []
    # What a sparse row leaves out is 0, the first level, or an empty string.
    omitted = np.array([*(_omitted(attribute) for attribute in attributes), 1.0])
    for number, line in lines:
        where = Message("Line {number} of {source}", number=number, source=source)
        tokens = tokens_of(line, where)
        if not tokens:
            continue
        row = omitted.copy()
        if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
            if not PLAIN.fullmatch(tokens[-2]) or float(tokens[-2]) < 0:
                raise BayeswoodError(
                    "{where} has a weight that is not a number, zero or more.", where=where
                )
            row[-1], tokens = float(tokens[-2]), tokens[:-3]
        for place, token in _cells(tokens, len(attributes), where):
            value = known[place].get(token)
            if value is None:
                value = known[place][token] = _value(token, attributes[place], where)
            row[place] = value
        rows.append(row)
    return np.array(rows).reshape(-1, len(omitted)).T


def _omitted(attribute: ArffAttribute) -> float:
    if attribute.kind in ("string", "relational"):
        return attribute.value_of(attribute.omitted)
    return np.nan if attribute.kind == "nominal" and not attribute.levels else 0


def _cells(tokens: list[str], width: int, where: str) -> Iterator[tuple[int, str]]:
    if tokens[0] != "{":
        if len(tokens) != width:
            raise BayeswoodError(
                "{where} has {values}, but the header declares {attributes}. Write ? for a "
                "missing value, and quote any value that has spaces.",
                where=where,
                values=counted(len(tokens), "value", "values"),
                attributes=counted(width, "attribute", "attributes"),
            )
        return enumerate(tokens)
    places = [int(t) if re.fullmatch("[0-9]{1,9}", t) else width for t in tokens[1:-1:2]]
    whole = tokens[-1] == "}" and len(tokens) % 2 == 0
    if not whole or max(places, default=0) >= width or len(set(places)) < len(places):
        raise BayeswoodError(
            "{where} is not a sparse row such as {{0 yes, 3 1.5}}, with a different index from 0 "
            "to {width} before each value.",
            where=where,
            width=width - 1,
        )
    return zip(places, tokens[2:-1:2], strict=True)


def _value(token: str, attribute: ArffAttribute, where: str) -> float:
    try:
        return attribute.value_of(unquoted(token))
    except (ValueError, re.error):
        raise BayeswoodError(
            "{where} has {value} for {name!r}, which must be {allowed}.",
            where=where,
            value=listed([unquoted(token)]),
            name=attribute.name,
            allowed=attribute.allowed,
        ) from None


def _plain_rows(block: bytes, attributes: list[ArffAttribute]) -> Floats | None:
    """`_rows` by Arrow's much faster reader; None unless the block is also plain, sound CSV."""
    from pyarrow import csv

    if any(attribute.kind not in ("numeric", "nominal") for attribute in attributes):
        return None
    if any(mark in block for mark in (b"{", b"%", b'"', b"\\", b"''", b"\t")):
        return None
    coded = pa.dictionary(pa.int32(), pa.string())
    types = {str(n): coded if a.levels else pa.float64() for n, a in enumerate(attributes)}
    convert = csv.ConvertOptions(
        column_types=types,
        null_values=["?"],
        strings_can_be_null=True,
        quoted_strings_can_be_null=False,
    )
    how = csv.ReadOptions(column_names=list(types), use_threads=False)
    with suppress(ValueError):
        table = csv.read_csv(pa.BufferReader(block), how, csv.ParseOptions(quote_char="'"), convert)
        rows = np.ones((len(attributes) + 1, table.num_rows))
        for row, cells, attribute in zip(rows, table.columns, attributes, strict=False):
            if attribute.kind == "numeric":
                row[:] = arrow.to_numpy(cells, np.float64, np.nan)
            else:
                texts, places = arrow.distinct(cells)
                row[:] = np.array([*(attribute.value_of(str(t)) for t in texts), np.nan])[places]
        return rows
    return None


def _column(values: Floats, attribute: ArffAttribute) -> pa.Array:
    absent = np.isnan(values)
    if attribute.kind == "numeric":
        return arrow.from_numpy(values, absent)
    whole = arrow.from_numpy(np.where(absent, 0, values).astype(np.int32), absent)
    if attribute.kind == "date":
        return whole.view(pa.date32())
    coded = pa.DictionaryArray.from_arrays(whole, arrow.from_texts(list(attribute.levels)))
    return coded if attribute.kind == "nominal" else coded.cast(pa.string())
