"""Network files. The name's ending gives the format."""

from pathlib import Path

from bayeswood.base.files import FileKind, PathLike, reading, writing
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Message, joined
from bayeswood.formats.text.decoding import utf8_of
from bayeswood.networks.declaration import has_line
from bayeswood.networks.discrete import Discrete
from bayeswood.networks.files import bif, dot, hugin, native, xdsl, xmlbif
from bayeswood.networks.files.native import Stored

_FORMATS = {
    **{".bif": "bif", ".json": "json", ".dot": "dot", ".gv": "dot"},
    **dict.fromkeys((".xml", ".bifxml", ".xmlbif"), "xmlbif"),
    **{".xdsl": "xdsl", ".net": "hugin"},
}
NETWORK_FILE = FileKind(Message("a network"), tuple(_FORMATS), is_model=True, needs_ending=True)
_OF_TABLES = {"bif": bif, "xmlbif": xmlbif, "xdsl": xdsl, "hugin": hugin}


def format_of(path: PathLike) -> str:
    """The format that a file of this name is written in."""
    suffix = Path(path).suffix.lower()
    if suffix not in _FORMATS:
        raise BayeswoodError(
            "Cannot tell the format of {path}. A network's file ends with .bif, .bifxml (or "
            ".xml), .xdsl, .net, .json or, to write a drawing, .dot.",
            path=path,
        )
    return _FORMATS[suffix]


def read(path: PathLike, encoding: str | None, max_cells: int) -> Stored:
    """The network in a file, which may be compressed with gzip."""
    with reading(path) as file:
        kind = format_of(file.with_suffix("") if file.suffix.lower() == ".gz" else file)
        if kind == "dot":
            raise BayeswoodError(
                "{file} is a drawing, with no tables. Open a .bif or .json file.", file=file
            )
        text = bytes(utf8_of(file, encoding))
    if kind == "json":
        return native.loads(text, str(file))
    # Weka saves XMLBIF under the ending .bif too.
    reader = xmlbif if kind == "bif" and text.lstrip().startswith(b"<") else _OF_TABLES[kind]
    try:
        stored: Stored = reader.loads(text.decode(), max_cells)
    except BayeswoodError as error:
        separator = "," if has_line(error) else ":"
        raise BayeswoodError(joined([f"{file}{separator} ", error.message])) from None
    return stored


def write(stored: Stored, path: PathLike) -> None:
    """Write the file, whole or not at all."""
    kind = format_of(path)
    if kind == "json":
        text = native.dumps(stored)
    elif kind == "dot":
        text = dot.dumps(stored).encode()
    elif isinstance(stored.network, Discrete):
        text = _OF_TABLES[kind].dumps(stored.network, stored.of_unknown_direction).encode()
    else:
        raise BayeswoodError(
            "A {suffix} file cannot hold a Gaussian network. Save it as .json.",
            suffix=Path(path).suffix,
        )
    with writing(path) as file:
        file.write(text)
