"""The model in a file that may be replaced while it is served."""

import hashlib
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from bayeswood.api.models.fit import fitted_of
from bayeswood.api.models.model import Model
from bayeswood.base.files import PathLike, reading
from bayeswood.base.messages import BayeswoodError, note, warn
from bayeswood.base.phrases import Message
from bayeswood.explain.reason_codes import read_reason_codes
from bayeswood.models.saving import file
from bayeswood.web.answers import Answerer


class Served:
    """One version of the model. A request keeps the one that it started with."""

    def __init__(self, path: Path, options: Mapping[str, Any]) -> None:
        with reading(path):
            text = path.read_bytes()
        self.model = model = Model(file.loads(text, str(path)))
        self.sha256 = hashlib.sha256(text).hexdigest()
        # Only whoever starts the server names a file: `Answerer` knows no such option.
        defaults = dict(options)
        codes = read_reason_codes(defaults.pop("reason_codes", None), fitted_of(model))

        @lru_cache(32)
        def answerer(query: bytes) -> Answerer:
            pairs = parse_qsl(query.decode(errors="replace"), keep_blank_values=True)
            asked = {name.replace("-", "_"): value or True for name, value in pairs}
            return Answerer(model, defaults | asked, codes)

        self.answerer = answerer
        answerer(b"").predict([{}])  # it can answer, and the first request will not be slow


class ModelFile:
    """`served` is the last good model. `problem` says why the file now there was not taken."""

    def __init__(self, path: PathLike, options: Mapping[str, Any]) -> None:
        self._path, self._options = Path(path).expanduser(), options
        self._seen = self._stamp()
        self.served = Served(self._path, options)
        self.problem: str | None = None

    def refresh(self) -> None:
        """Switch to the file's model, if the file has changed and the model is good."""
        # The stamp comes first, so that a file that was still being written is read again.
        if (stamp := self._stamp()) == self._seen:
            return
        self._seen = stamp
        try:
            self.served, self.problem = Served(self._path, self._options), None
        except (BayeswoodError, MemoryError) as error:
            self.problem = getattr(
                error, "message", Message("The new model does not fit in memory.")
            )
            warn("The earlier model is still served. {problem}", problem=self.problem)
        else:
            note("Now serving the new {path}.", path=self._path)

    def _stamp(self) -> tuple[int, ...] | None:
        try:
            about = self._path.stat()
        except OSError:
            return None
        return about.st_ino, about.st_size, about.st_mtime_ns, about.st_ctime_ns
