"""Commands, written so that they can be pasted into this system's shell."""

import re
import shlex
import sys
from collections.abc import Iterable

_PLAIN_ON_WINDOWS = re.compile(r"[\w+=:./\\-]+")


def shell_line(words: Iterable[str]) -> str:
    """The words, each quoted if it must be."""
    return " ".join(map(_on_windows if sys.platform == "win32" else shlex.quote, words))


def _on_windows(word: str) -> str:
    """A doubled quote, unlike one after a backslash, keeps cmd.exe and PowerShell inside quotes."""
    if _PLAIN_ON_WINDOWS.fullmatch(word):
        return word
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""') + '"'
