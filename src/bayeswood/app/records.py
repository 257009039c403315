"""Runs on disk, in the format `bayeswood-run`: one ZIP file for each. docs/app.md describes it."""

import hashlib
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import msgspec

from bayeswood.app.choices import Choices
from bayeswood.base.extras import importing_extra
from bayeswood.base.files import draft_in
from bayeswood.base.messages import BayeswoodError

FORMAT, VERSION = "bayeswood-run", 1
RunKind = Literal[
    "open", "fit", "refit", "recalibrate", "compare", "score", "validate", "develop",
    "open-network", "network", "strengths", "effect",
]  # fmt: skip


class Record(msgspec.Struct, kw_only=True):
    """`run.json`. Messages are as `as_data` gives them, so that either language can say them."""

    format: str = FORMAT
    version: int = VERSION
    name: str
    number: int
    started: str
    kind: RunKind
    state: Literal["done", "failed", "cancelled"]
    file: str
    sha256: str = ""
    parent: str | None = None
    target: str | None = None
    methods: tuple[str, ...] = ()
    options: dict[str, Any] = {}
    choices: Choices | None = None
    error: Any = ""
    told: list[tuple[str, Any]] = []
    headline: Any = ""
    figures: dict[str, Any] = {}
    recipes: dict[str, tuple[str | None, str | None]] = {}
    files: list[str] = []


class _Heading(msgspec.Struct):
    format: str
    version: int


def users_folder() -> Path:
    """Where this user's runs are kept."""
    with importing_extra("web"):
        from platformdirs import user_data_path

    named = os.environ.get("BAYESWOOD_DATA_DIR")
    return (Path(named).expanduser() if named else user_data_path("bayeswood", False)) / "runs"


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Records:
    """There is no index, so neither a second app nor a bad file can cost another run."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def names(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("*.zip"))

    def write(self, record: Record, files: Mapping[str, bytes]) -> None:
        """Whole or not at all."""
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        self.folder.chmod(0o700)
        with draft_in(self.folder) as draft:
            draft.touch(0o600)
            with draft.open("wb") as file:
                with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
                    for name, content in {"run.json": msgspec.json.encode(record), **files}.items():
                        archive.writestr(name, content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self._path(record.name))

    def read(self, name: str) -> Record:
        content = self.file(name, "run.json")
        with self.opening(name):
            heading = msgspec.json.decode(content, type=_Heading)
            if heading.format != FORMAT:
                raise ValueError(heading.format)
            if heading.version > VERSION:
                raise BayeswoodError(
                    "The run in {path} was kept by a later release. Upgrade bayeswood to open it.",
                    path=self._path(name),
                )
            return msgspec.structs.replace(msgspec.json.decode(content, type=Record), name=name)

    def file(self, name: str, member: str) -> bytes:
        with self.opening(name), zipfile.ZipFile(self._path(name)) as archive:
            return archive.read(member)

    def remove(self, name: str) -> None:
        self._path(name).unlink(missing_ok=True)

    def remove_all(self) -> None:
        """Damaged ones too, and any draft that a killed app has left."""
        for path in (*self.folder.glob("*.zip"), *self.folder.glob(".*.part")):
            path.unlink(missing_ok=True)

    @contextmanager
    def opening(self, name: str) -> Iterator[None]:
        """Whatever goes wrong in the block is put down to that run's file."""
        try:
            yield
        except BayeswoodError:
            raise
        except (
            *(OSError, EOFError, LookupError, ValueError, TypeError, RuntimeError),
            *(zipfile.BadZipFile, zlib.error, msgspec.MsgspecError),
        ):
            raise BayeswoodError(
                "The run in {path} is damaged or gone, and cannot be opened. No other run is "
                "affected.",
                path=self._path(name),
            ) from None

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.zip"
