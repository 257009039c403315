"""The folder of files that the manual and the app use."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
# setup.py copies the folder into a built package. In a clone it is beside `src`.
EXAMPLES_FOLDER = (
    _PACKAGE / "examples"
    if (_PACKAGE / "examples").is_dir()
    else _PACKAGE.parent.parent / "examples"
)
