"""The files that a finished job can give. Each is written by the library, as a command's is."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from bayeswood import export
from bayeswood.api.figures import FORMATS
from bayeswood.app.forms import Form, values_in
from bayeswood.app.jobs import Job
from bayeswood.app.recipes import recipe_of, stem_of
from bayeswood.app.tasks import Options, model_job, model_of, offered, report_of
from bayeswood.base.files import file_stem, writing
from bayeswood.formats.writers import table_writer

TABLES = ("xlsx", "csv", "md", "tex")
PREDICTIONS = ("xlsx", "csv", "parquet")
NETWORKS = ("json", "bif", "bifxml", "xdsl", "net", "dot")


class Download(NamedTuple):
    """The name of a file, and what writes it."""

    name: str
    write: Callable[[Path], object]


class Downloads:
    """`items` has each by its key, which starts with its kind and ends with its format."""

    def __init__(self, job: Job, lang: str, form: Form) -> None:
        self._job, self._lang, self._form = job, lang, form
        self.items: dict[str, Download] = {}
        self.figures: list[str] = []
        if job.kind == "score":
            for kind in PREDICTIONS:
                self._add(f"predictions.{kind}", "predictions", self._write_predictions)
        else:
            self._add_results()
        self.shell, self.python = recipe_of(job)
        for key, text in (("repeat.sh", self.shell), ("repeat.py", self.python)):
            if text:
                self._add(key, "repeat", partial(_write, text + "\n"))

    def of_kind(self, kind: str) -> list[str]:
        """The keys of one kind of file."""
        return [key for key in self.items if key.startswith(kind)]

    def _add(self, key: str, noun: str, write: Callable[[Path], object], ending: str = "") -> None:
        self.items[key] = Download(
            f"{stem_of(self._job)}-{noun}{ending or Path(key).suffix}", write
        )

    def _add_results(self) -> None:
        job, result = self._job, self._job.result
        self._add("report.html", "report", report_of(job, self._lang).save)
        parts = [result.model, result.evaluation] if job.kind == "fit" else [result]
        for part in parts:
            for name in [n for n in getattr(part, "figure_names", ()) if n not in self.figures]:
                for kind in FORMATS:
                    write = partial(self._write_figure, part, name)
                    self._add(f"figure-{len(self.figures)}.{kind}", file_stem(name), write)
                self.figures.append(name)
        if job.kind == "network":
            for kind in NETWORKS:
                self._add(f"network.{kind}", "network", result.save)
        elif job.kind != "open" and hasattr(parts[-1], "save"):
            for kind in TABLES:
                self._add(f"tables.{kind}", "tables", partial(parts[-1].save, lang=self._lang))
        if model_job(job) is job:
            self._add("model.json", "model", model_of(job).save)
            for language in export.BACK_ENDS:
                ending = export.file_kind(language).endings[0]
                self._add(f"export.{language}", "model", partial(self._export, language), ending)

    def _write_figure(self, drawn: Any, name: str, path: Path) -> None:
        drawn.figure(name, lang=self._lang).save(path)

    def _export(self, language: str, path: Path) -> None:
        options = values_in(self._form, export_options(language))
        _write(model_of(self._job).export(language, **options), path)

    def _write_predictions(self, path: Path) -> None:
        with self._job.result.path.open("rb") as file, table_writer(path) as write:
            stream = pa.ipc.open_stream(file)
            for batch in stream:
                write(pa.Table.from_batches([batch]))
            if not self._job.result.n_rows:
                write(self._job.result.first_rows)


def export_options(language: str) -> Options:
    takes = export.BACK_ENDS[language].takes
    return {name: option for name, option in offered(export.ExportOptions).items() if name in takes}


def _write(content: str | bytes, path: Path) -> None:
    with writing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)
