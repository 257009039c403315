"""What a file holds, for the commands and screens that take more than one kind."""

import mmap
import re
import zipfile
import zlib
from codecs import BOM_UTF8
from contextlib import suppress
from pathlib import Path
from typing import Literal

from bayeswood.base.files import PathLike, reading
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Message
from bayeswood.formats.packing import glance
from bayeswood.formats.reader import suffix_of

_HEADING = re.compile(rb'"format"\s*:\s*"bayeswood-(model|network)"')
_HEADING_BYTES, _LISTING_BYTES = 4096, 100_000
_ZIP = b"PK\x03\x04"
_OTHERS = {
    rb"%PDF-\d": Message("a PDF"),
    rb"(?i)\s*<(!doctype html|html[\s>])": Message("a web page"),
    rb"\x89PNG\r|\xff\xd8\xff|GIF8[79]a|\s*<svg\s": Message("a picture"),
    rb"\{\\rtf1": Message("a text document"),
}


def what_file_holds(path: PathLike) -> Literal["model", "network", "card workbook", "table"]:
    """Our own files say what they are. Any other is known by its ending."""
    with reading(path) as file:
        start = glance(file, _HEADING_BYTES)[0].removeprefix(BOM_UTF8)
        if start.lstrip().startswith(b"{") and (format := _format_in(file, start)):
            return "model" if format == b"model" else "network"
        if suffix_of(file) == ".xlsx" and _is_card_workbook(file):
            return "card workbook"
    from bayeswood.networks.files import NETWORK_FILE  # slow to import

    return "network" if suffix_of(Path(path)) in {*NETWORK_FILE.endings} - {".json"} else "table"


def _format_in(path: Path, start: bytes) -> bytes | None:
    """If the keys were sorted, the heading may be anywhere."""
    if found := _HEADING.search(start):
        return found[1]
    if suffix_of(path) in (".jsonl", ".ndjson") or not path.is_file():
        return None
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as whole:
        return next((bytes(each[1]) for each in _HEADING.finditer(whole)), None)


def _is_card_workbook(path: Path) -> bool:
    from bayeswood.cards.editing import sheet

    with suppress(zipfile.BadZipFile, KeyError, zlib.error), zipfile.ZipFile(path) as book:
        with book.open("xl/workbook.xml") as part:
            listing = part.read(_LISTING_BYTES).decode(errors="replace").casefold()
        return all(f'name="{name.casefold()}"' in listing for name in (sheet.MODEL, sheet.LINES))
    return False


def check_can_be_table(path: PathLike) -> None:
    """Refuse a file that is plainly something else, or not whole, and say which."""
    with reading(path) as file, file.open("rb") as opened:
        start = opened.read(_HEADING_BYTES).removeprefix(BOM_UTF8)
        what = next((noun for sign, noun in _OTHERS.items() if re.match(sign, start)), None)
        if start.startswith(_ZIP):
            try:
                with zipfile.ZipFile(opened) as archive:
                    is_document = "word/document.xml" in archive.namelist()
            except zipfile.BadZipFile:
                raise BayeswoodError(
                    "Cannot read {path}: it is cut short. Copy or download it again.", path=path
                ) from None
            what = Message("a text document") if is_document else None
    if what:
        raise BayeswoodError(
            "{path} is {what}, not a table. Get its data as an Excel or CSV file.",
            path=path,
            what=what,
        )
