import shlex
import sys

import pytest

from bayeswood.base.options import as_flag
from bayeswood.base.phrases import Remedy
from bayeswood.base.shell import shell_line

# By Microsoft's rules for parsing a C program's arguments.
ON_WINDOWS = {
    r"C:\datos\año.csv": r"C:\datos\año.csv",
    "flu -> fever": '"flu -> fever"',
    "my folder\\": '"my folder\\\\"',
    'special={"x": [-9]}': '"special={""x"": [-9]}"',
    "a,b": '"a,b"',
    "it's": '"it\'s"',
    "": '""',
}


def test_a_posix_shell_gets_the_same_words_back():
    assert shlex.split(shell_line(ON_WINDOWS)) == list(ON_WINDOWS)


@pytest.mark.parametrize("word", ON_WINDOWS)
def test_windows_gets_double_quotes(word, monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert shell_line([word]) == ON_WINDOWS[word]
    assert as_flag(Remedy("required", "flu -> fever")) == '--required "flu -> fever"'
