"""Files are written whole or not at all, and a failure to reach one is a clear error."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

from bayeswood.base.messages import BayeswoodError, unknown

PathLike: TypeAlias = str | os.PathLike[str]


@contextmanager
def reading(path: PathLike) -> Iterator[Path]:
    """Turn the operating system's errors inside the block into messages about `path`."""
    path = Path(path).expanduser()
    try:
        if not path.exists():
            nearby = path.parent.glob(f"*{path.suffix}") if path.suffix.isascii() else ()
            raise unknown("file", str(path), sorted(map(str, nearby)))
        if path.is_dir():
            raise BayeswoodError(f"{path} is a folder. Name a file in it.")
        yield path
    except OSError as error:
        raise BayeswoodError(f"Cannot read {path}: {error.strerror or error}.") from None


@contextmanager
def writing(path: PathLike) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only if the block ends without an error."""
    given = Path(path).expanduser()
    try:
        if given.exists() and not given.is_file():  # a pipe or device must not be replaced
            with given.open("wb") as file:
                yield file
            return
        final = given.resolve()
        draft = final.with_name(f".{os.urandom(8).hex()}.part")
        try:
            with draft.open("xb") as file:
                yield file
            with suppress(FileNotFoundError):
                shutil.copymode(final, draft)
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise BayeswoodError(f"Cannot write {path}: {error.strerror or error}.") from None
