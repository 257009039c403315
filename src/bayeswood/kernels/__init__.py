"""Hot loops, compiled by Cython: arrays in, arrays out, without the GIL.

A kernel trusts its caller to have checked shapes and ranges.
"""

from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

_FILES = {path.name for path in Path(__file__).parent.iterdir()}
# Interpreted, the same source would run hundreds of times slower, so it must never be imported.
_UNCOMPILED = sorted(
    name
    for name in _FILES - {"__init__.py"}
    if name.endswith(".py") and not any(name[:-3] + end in _FILES for end in EXTENSION_SUFFIXES)
)
if _UNCOMPILED:
    raise ImportError(
        f"bayeswood's kernels are not compiled for this Python ({', '.join(_UNCOMPILED)}). "
        "Run `make setup` or `pip install .` in the source folder; both need a C compiler."
    )
