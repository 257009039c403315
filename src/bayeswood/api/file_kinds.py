"""What a file holds, for the commands and screens that take more than one kind."""

import re
from codecs import BOM_UTF8
from pathlib import Path
from typing import Literal

from bayeswood.base.files import PathLike, reading
from bayeswood.formats.packing import glance
from bayeswood.formats.reader import suffix_of

_HEADING = re.compile(rb'"format"\s*:\s*"bayeswood-(model|network)"')
_HEADING_BYTES = 4096


def what_file_holds(path: PathLike) -> Literal["model", "network", "table"]:
    """Our own files say what they are. Any other is known by its ending."""
    with reading(path) as file:
        start = glance(file, _HEADING_BYTES)[0].removeprefix(BOM_UTF8)
    if start.lstrip().startswith(b"{") and (found := _HEADING.search(start)):
        return "model" if found[1] == b"model" else "network"
    from bayeswood.networks.files import NETWORK_FILE  # slow to import

    return "network" if suffix_of(Path(path)) in {*NETWORK_FILE.endings} - {".json"} else "table"
