"""A result's tables as a file: as printed for a document, or as numbers for a spreadsheet."""

import numpy as np
import pyarrow as pa

from bayeswood.base.files import FileKind, PathLike, ending_of, writing
from bayeswood.base.language import SPOKEN, Language
from bayeswood.base.messages import note
from bayeswood.base.phrases import Message
from bayeswood.cells import arrow
from bayeswood.documents.markup import as_latex, as_markdown
from bayeswood.documents.sheets import Sheet, as_sheets
from bayeswood.documents.shown import Shown
from bayeswood.formats.writers import write_sheets, write_table

_MARKUPS = {".md": as_markdown, ".tex": as_latex}
TABLES_FILE = FileKind(Message("tables"), (".csv", ".tsv", ".xlsx", *_MARKUPS), needs_ending=True)


class Tabled(Shown):
    """Gives a result the public method that writes its document's tables to a file."""

    def save(self, path: PathLike, *, lang: str = "en") -> None:
        """Write the tables: `.md` or `.tex` as printed, `.xlsx` unrounded, `.csv` the main one.

        They are in English or, with `lang="es"`, in Spanish.
        """
        TABLES_FILE.check(path)
        suffix, language = ending_of(path), Language(lang, word_remedy=SPOKEN.get().word_remedy)
        if suffix in _MARKUPS:
            with writing(path) as file:
                file.write(_MARKUPS[suffix](self._document(), language).encode(errors="replace"))
            return
        sheets = as_sheets(self._document(), language)
        if suffix == ".xlsx":
            with writing(path) as file:
                write_sheets(sheets, file)
            return
        write_table(_arrow_table(next(iter(sheets.values()))), path)
        if len(sheets) > 1:
            note(
                "{path} has the first of {n} tables. An .xlsx file has them all.",
                path=path,
                n=len(sheets),
            )


def _arrow_table(sheet: Sheet) -> pa.Table:
    header, *rows = sheet

    def column(place: int) -> pa.Array:
        values = [row[place] for row in rows]
        nulls = np.array([value is None for value in values], bool)
        if any(isinstance(value, str) for value in values):
            return arrow.from_texts(list(map(str, values)), nulls)
        return arrow.from_numpy(np.array(values, np.float64), nulls)

    return pa.table(list(map(column, range(len(header)))), names=list(map(str, header)))
