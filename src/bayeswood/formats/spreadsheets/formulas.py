"""Formulas that a program wrote and nothing has calculated. The library reads them as values."""

import re
import zipfile
from collections import defaultdict
from typing import Any
from xml.etree import ElementTree

_FORMULA = re.compile(
    rb'<c r="([A-Z]{1,3})[0-9]+"([^>]*)>\s*<f(?: [^>]*)?(?:/>|>[^<]*</f>)\s*(?:<v>([^<]*))?'
)


def sheet_members(archive: zipfile.ZipFile) -> dict[str, str]:
    """Where an .xlsx file keeps each sheet; nothing, for another format."""
    if "xl/workbook.xml" not in archive.namelist():
        return {}

    def elements(member: str, tag: str) -> list[ElementTree.Element]:
        return ElementTree.fromstring(archive.read(member)).findall(f".//{{*}}{tag}")

    links = elements("xl/_rels/workbook.xml.rels", "Relationship")
    members = {e.get("Id"): re.sub("^(/xl/|/)?", "xl/", e.attrib["Target"]) for e in links}
    return {
        sheet.attrib["name"]: members[link]
        for sheet in elements("xl/workbook.xml", "sheet")
        for name, link in sheet.items()
        if name.endswith("}id")
    }


def uncalculated_columns(file: Any, sheet: str) -> list[str]:
    """The letters of the columns that have formulas with no result.

    XlsxWriter gives every formula the result 0, and asks for the workbook to be calculated.
    """
    if not zipfile.is_zipfile(file):
        return []
    results = defaultdict(set)
    with zipfile.ZipFile(file) as archive:
        try:
            stream = archive.open(sheet_members(archive)[sheet])
        except (KeyError, ElementTree.ParseError):
            return []
        is_stale = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
        rest = b""
        while piece := stream.read(1 << 22):
            cells, _, rest = (rest + piece).rpartition(b"</c>")
            for letters, about, result in _FORMULA.findall(cells) if b"<f" in cells else ():
                if result or b't="str"' not in about:  # text may well be empty
                    results[letters.decode()].add(result if result in (b"", b"0") else b"1")
    return [c for c, found in results.items() if b"" in found or (is_stale and found == {b"0"})]
