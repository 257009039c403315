"""A result's tables as a file: as printed for a document, or as numbers for a spreadsheet."""

import os
from pathlib import Path

import numpy as np
import pyarrow as pa

from bayeswood.api.reports import word_renderer
from bayeswood.base.files import (
    FileKind,
    PathLike,
    check_writable,
    ending_of,
    file_stem,
    made_folder,
    writing,
)
from bayeswood.base.language import SPOKEN, Language
from bayeswood.base.messages import note
from bayeswood.base.phrases import Message
from bayeswood.cells import arrow
from bayeswood.documents.blocks import Document
from bayeswood.documents.markup import as_latex, as_markdown
from bayeswood.documents.sheets import Sheet, as_sheets
from bayeswood.documents.shown import Shown
from bayeswood.formats.writers import write_sheets, write_table

_AS_PRINTED = (".docx", ".md", ".tex")
TABLES_FILE = FileKind(
    Message("tables"), (".csv", ".tsv", ".xlsx", *_AS_PRINTED), needs_ending=True
)


class Tabled(Shown):
    """Gives a result the public method that writes its document's tables to a file."""

    def save(self, path: PathLike, *, lang: str = "en") -> None:
        """Write the tables: `.docx`, `.md` or `.tex` as printed, or `.xlsx` unrounded.

        A `.csv` file gets the main one. A folder, or a name that ends in `/`, gets a CSV file for
        each. They are in English or, with `lang="es"`, in Spanish.
        """
        kind, suffix = tables_kind(path), ending_of(path)
        document, language = self._document(), Language(lang, word_remedy=SPOKEN.get().word_remedy)
        if kind is None:
            _write_each(as_sheets(document, language), path)
            return
        kind.check(path)
        if suffix in _AS_PRINTED:
            content = _as_printed(document, language, Path(path))
            with writing(path) as file:
                file.write(content)
            return
        sheets = as_sheets(document, language)
        if suffix == ".xlsx":
            with writing(path) as file:
                write_sheets(sheets, file)
            return
        write_table(_arrow_table(next(iter(sheets.values()))), path)
        if len(sheets) > 1:
            note(
                "{path} has the first of {n} tables. An .xlsx file has them all, and so does a "
                "folder, such as tables/.",
                path=path,
                n=len(sheets),
            )


def tables_kind(path: PathLike) -> FileKind | None:
    """None for a folder. A format whose extra is not installed is refused."""
    if os.fspath(path).endswith(("/", os.sep)) or Path(path).expanduser().is_dir():
        return None
    if ending_of(path) == ".docx":
        word_renderer()
    return TABLES_FILE


def _as_printed(document: Document, language: Language, path: Path) -> bytes:
    match ending_of(path):
        case ".docx":
            return word_renderer()(document, language, None)
        case ".md":
            return as_markdown(document, language).encode(errors="replace")
    return as_latex(document, language, path.stem).encode(errors="replace")


def _write_each(sheets: dict[str, Sheet], folder: PathLike) -> None:
    made = made_folder(folder)
    paths = [made / f"{file_stem(name.lower().replace(' ', '-'))}.csv" for name in sheets]
    for path in paths:
        check_writable(path)
    for path, sheet in zip(paths, sheets.values(), strict=True):
        write_table(_arrow_table(sheet), path)


def _arrow_table(sheet: Sheet) -> pa.Table:
    header, *rows = sheet

    def column(place: int) -> pa.Array:
        values = [row[place] for row in rows]
        nulls = np.array([value is None for value in values], bool)
        if any(isinstance(value, str) for value in values):
            return arrow.from_texts(list(map(str, values)), nulls)
        return arrow.from_numpy(np.array(values, np.float64), nulls)

    return pa.table(list(map(column, range(len(header)))), names=list(map(str, header)))
