"""Files are written whole or not at all, and never over an input. A failure is a clear error."""

import os
import re
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeAlias

from bayeswood.base.examples import EXAMPLES_FOLDER
from bayeswood.base.messages import BayeswoodError, system_reason, unknown
from bayeswood.base.phrases import Message, alternatives

PathLike: TypeAlias = str | os.PathLike[str]
# Whether a file that is read is kept from leading to other files, or to the network.
CONFINED: ContextVar[bool] = ContextVar("confined", default=False)
# For each version of a file that was read as an input, True; or False if it was written here first.
# A command has its own. A program has one for all its calls, since it saves in a later call.
SPARED: ContextVar[dict[tuple[int, ...], bool]] = ContextVar("spared", default={})  # noqa: B039

# Endings that promise a format. Any other, such as .model or none, promises nothing.
_PROMISES = frozenset(
    """.txt .md .tex .rtf .doc .docx .odt .ppt .pptx .odp .pdf .ps .eps .html .htm .xhtml .ipynb
    .svg .png .jpg .jpeg .gif .bmp .tif .tiff .webp .emf .wmf .gz .bz2 .xz .zst .zip .7z .tar
    .csv .tsv .xls .xlsx .xlsm .xlsb .ods .parquet .pq .feather .arrow .orc .avro .arff .sav .zsav
    .por .dta .sas7bdat .xpt .rds .rdata .mat .h5 .npy .npz .dbf .sqlite .sqlite3 .db .duckdb .mdb
    .accdb .json .jsonl .ndjson .xml .yaml .yml .toml .pmml .onnx .bif .bifxml .xmlbif .xdsl .dot
    .gv .sql .py .js .mjs .cjs .ts .cs .c .h .cc .cpp .hpp .java .r .go .rs .sas .php""".split()  # noqa: SIM905
)

_ADDRESS = re.compile(
    r"""(?ix) \s* [\w+.-]{2,} : (?: / | .*@ )  # a URL
    | \s* jdbc:
    | (?: .*[\s;] )? (?: password | pwd ) \s* =  # libpq's and ODBC's pairs
    | \s* (?: host | dbname | driver | dsn | server | data\ source ) \s* = .* [\s;] \w+ \s* =
    | \w+ / [^/*]+ @ (?: // )? [\w.-]+ [:/]  # Oracle's user/password@host
    """
)


def is_url(data: Any) -> bool:
    """Whether `data` is a database's address, in any form. It must then never be shown."""
    if not isinstance(data, str):
        return hasattr(data, "render_as_string")  # SQLAlchemy's own URL class
    return bool(_ADDRESS.match(data)) and not os.path.exists(data)  # noqa: PTH110


class FileKind(NamedTuple):
    """What a file holds, as in "a report", and the endings that suit it, the usual first.

    A model may be written over the file that it was loaded from.
    """

    noun: str
    endings: tuple[str, ...]
    is_model: bool = False
    needs_ending: bool = False  # to choose among its formats

    def check(self, path: PathLike) -> None:
        """Refuse a name that promises another format."""
        ending = ending_of(path)
        promises = Path(path).suffix.lower() in _PROMISES
        if ending in self.endings or not (promises or self.needs_ending):
            return
        choices = alternatives(self.endings)
        if self.needs_ending:
            problem = Message("Cannot tell the format of {path}", path=path)
        else:
            problem = Message(
                "Cannot write {path}: {noun} is not written as {ending}",
                path=path,
                noun=self.noun,
                ending=ending,
            )
        raise BayeswoodError(
            "{problem}. End its name with {choices}.", problem=problem, choices=choices
        )


def ending_of(path: PathLike) -> str:
    """The end of a name, in lower case: ".csv", or for a compressed file ".csv.gz"."""
    name = Path(Path(path).name.lower())
    inner = Path(name.stem).suffix
    return inner + ".gz" if name.suffix == ".gz" and inner in _PROMISES else name.suffix


@contextmanager
def reading(path: PathLike) -> Iterator[Path]:
    """Turn the operating system's errors inside the block into messages about `path`."""
    if is_url(path):
        raise BayeswoodError("A file is needed here, not a URL or a database's address.")
    path = Path(path).expanduser()
    try:
        if not path.exists():
            if path.parent == Path("examples") and (EXAMPLES_FOLDER / path.name).is_file():
                raise BayeswoodError(
                    "{path} is not here. To get the manual's files, run: bayeswood examples",
                    path=path,
                )
            nearby = path.parent.glob(f"*{path.suffix}") if path.suffix.isascii() else ()
            raise unknown(Message("file"), str(path), sorted(map(str, nearby)))
        if path.is_dir():
            raise BayeswoodError("{path} is a folder. Name a file in it.", path=path)
        yield path
    except OSError as error:
        raise BayeswoodError(
            "Cannot read {path}: {reason}.", path=path, reason=system_reason(error)
        ) from None


def identity_of(path: Path) -> tuple[int, int]:
    """The same for every name of a file."""
    about = path.stat()
    return about.st_dev, about.st_ino


def spare(file: Path | int) -> None:
    """From here on, refuse to write over this input, under any name. It may be a descriptor."""
    if version := _version(file):
        SPARED.get().setdefault(version, True)


def is_spared(path: PathLike) -> bool:
    """Whether it is an input that has not changed since."""
    return SPARED.get().get(_version(Path(os.path.expanduser(path))), False)  # noqa: PTH111


def _version(file: Path | int) -> tuple[int, ...]:
    """Empty for what writing cannot replace, such as a device."""
    with suppress(OSError, ValueError):
        if stat.S_ISREG((about := os.stat(file)).st_mode):  # noqa: PTH116
            return about.st_dev, about.st_ino, about.st_size, about.st_mtime_ns
    return ()


@contextmanager
def writing(path: PathLike, kind: FileKind | None = None) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only if the block ends without an error."""
    if kind:
        kind.check(path)
    with _to_write(path) as given:
        if given.exists() and not given.is_file():  # a pipe or device must not be replaced
            with given.open("wb") as file:
                yield file
            return
        final = given.resolve()
        with draft_in(final.parent) as draft:
            with draft.open("xb") as file:
                yield file
            if is_spared(final):  # known only now, if the rows were read inside the block
                raise BayeswoodError("{path} is the input. Write to another file.", path=path)
            with suppress(FileNotFoundError):
                shutil.copymode(final, draft)
            draft.replace(final)
        SPARED.get()[_version(final)] = False


def take_free_name(draft: Path, path: Path) -> bool:
    """Give a draft this name, unless a file has it."""
    with _to_write(path):
        try:
            path.hardlink_to(draft)  # a rename would replace the file
        except OSError:  # it is taken, or the disk has no links
            if path.exists():
                return False
            draft.rename(path)
    return True


def check_writable(path: PathLike, is_folder: bool = False) -> None:
    """Raise what writing this file, or in this folder, would raise. Nothing is left behind."""
    with _to_write(path) as given:
        final = given.resolve()
        if is_folder:
            folder = next(each for each in (final, *final.parents) if each.exists())
        elif given.is_dir() or os.fspath(path).endswith(("/", os.sep)):
            raise BayeswoodError(
                "Cannot write {path}: it is a folder. Name a file in it.", path=path
            )
        elif given.exists() and not given.is_file():  # opening a pipe would wait for its reader
            return
        else:
            folder = final.parent
        with draft_in(folder) as draft:
            draft.touch(exist_ok=False)


@contextmanager
def _to_write(path: PathLike) -> Iterator[Path]:
    given = Path(os.path.expanduser(path))  # noqa: PTH111
    try:
        yield given
    except OSError as error:
        reason = system_reason(error)
        if isinstance(error, FileNotFoundError) and not given.parent.exists():
            reason = Message("there is no folder {parent}", parent=given.parent)
        raise BayeswoodError("Cannot write {path}: {reason}.", path=path, reason=reason) from None


@contextmanager
def draft_in(folder: Path, ending: str = "") -> Iterator[Path]:
    """A new, hidden name. Any file that has it is removed after the block."""
    draft = folder / f".{os.urandom(8).hex()}.part{ending}"
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def made_folder(path: PathLike) -> Path:
    """The folder, which is made if it is not there."""
    try:
        (folder := Path(path).expanduser()).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BayeswoodError(
            "Cannot make the folder {folder}: {reason}.", folder=path, reason=system_reason(error)
        ) from None
    return folder


def file_stem(name: str) -> str:
    """The name of a figure, which may hold a column's, as that of a file on any system."""
    return re.sub(r"[^\w-]+", "_", name)[:60]
