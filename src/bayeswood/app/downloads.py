"""The files that a finished job can give. Each is written by the library, as a command's is."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from bayeswood import export
from bayeswood.api.figures import FORMATS
from bayeswood.app.forms import Form, values_in
from bayeswood.app.jobs import MODELS, Job
from bayeswood.app.recipes import file_name, recipe_of
from bayeswood.app.task_options import Options, offered
from bayeswood.base.files import file_stem, writing
from bayeswood.base.messages import quiet
from bayeswood.base.phrases import Message, joined
from bayeswood.formats.writers import table_writer

TABLES = ("xlsx", "docx", "md", "tex")
PREDICTIONS = ("xlsx", "csv", "parquet")
NETWORKS = ("json", "bif", "bifxml", "xdsl", "net", "dot")
# By a figure's name, or by what comes before its hyphen.
_TITLES = {
    "importance": Message("Importance"),
    "graph": Message("Graph"),
    "structure": Message("Structure"),
    "card": Message("Card"),
    "effect": Message("Effect"),
    "effects": Message("Effects"),
    "pair": Message("Pair"),
    "star": Message("Naive Bayes"),
    "tree": Message("Tree"),
    "nomogram": Message("Nomogram"),
    "points": Message("Points"),
    "calibration": Message("Calibration"),
    "confusion": Message("Confusion"),
    "accuracy": Message("Accuracy"),
    "bands": Message("Bands"),
    "cutoffs": Message("Cutoffs"),
    "groups": Message("Groups"),
    "stability": Message("Stability"),
    "decision-curve": Message("Decision curve"),
    "precision-recall": Message("Precision and recall"),
    "lift": Message("Lift"),
    "gains": Message("Gains"),
    "star-before": Message("Naive Bayes, before"),
    "star-after": Message("Naive Bayes, after"),
    "tree-top": Message("Top of the tree"),
    "rocs": "ROC",
    "roc": "ROC",
    "ks": "KS",
}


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
        if job.result.scored:
            for kind in PREDICTIONS:
                self._add(f"predictions.{kind}", "predictions", self._write_predictions)
        self._add_results()
        self.shell, self.python = recipe_of(job, lang)
        for key, text in (("repeat.sh", self.shell), ("repeat.py", self.python)):
            if text:
                self._add(key, "repeat", partial(_write, text + "\n"))

    def of_kind(self, kind: str) -> list[str]:
        """The keys of one kind of file."""
        return [key for key in self.items if key.startswith(kind)]

    def _add(self, key: str, noun: str, write: Callable[[Path], object], ending: str = "") -> None:
        self.items[key] = Download(file_name(self._job, noun + (ending or Path(key).suffix)), write)

    def _add_results(self) -> None:
        job, result = self._job, self._job.result
        for noun, ending in (("report", ".html"), ("tables", ".xlsx")):
            if job.record and (kept := f"{noun}-{self._lang}{ending}") in job.record.files:
                self._add(noun + ending, noun, partial(self._write_kept, kept))
        if result.reported is not None:
            for kind in ("html", "docx"):
                self._add(f"report.{kind}", "report", self._write_report)
        model = result.model if job.kind in MODELS else None
        parts = result.drawn or [each for each in (model, result.network) if each is not None]
        drawn: dict[str, Any] = {}
        for part in parts:
            drawn |= {name: part for name in part.figure_names if name not in drawn}
        for name, part in drawn.items():
            for kind in FORMATS:
                write = partial(self._write_figure, part, name)
                self._add(f"figure-{len(self.figures)}.{kind}", file_stem(name), write)
            self.figures.append(_title(name))
        if result.network is not None:
            for kind in NETWORKS:
                self._add(f"network.{kind}", "network", result.network.save)
        if result.tabled is not None:
            for kind in TABLES:
                self._add(f"tables.{kind}", "tables", partial(result.tabled.save, lang=self._lang))
            self._add("tables.zip", "tables", self._write_each_table)
        if model is not None:
            self._add("model.json", "model", model.save)
            for language in export.BACK_ENDS:
                ending = export.file_kind(language).endings[0]
                self._add(f"export.{language}", "model", partial(self._export, language), ending)

    def _write_kept(self, name: str, path: Path) -> None:
        _write(self._job.result.file(name), path)

    def _write_report(self, path: Path) -> None:
        with quiet():
            self._job.result.reported.report(path, lang=self._lang)

    def _write_each_table(self, path: Path) -> None:
        (folder := path.with_suffix("")).mkdir()
        self._job.result.tabled.save(folder, lang=self._lang)
        shutil.make_archive(str(folder), "zip", folder)

    def _write_figure(self, drawn: Any, name: str, path: Path) -> None:
        drawn.figure(name, lang=self._lang).save(path)

    def _export(self, language: str, path: Path) -> None:
        options = values_in(self._form, export_options(language))
        _write(self._job.result.model.export(language, **options), path)

    def _write_predictions(self, path: Path) -> None:
        with self._job.result.scored.path.open("rb") as file, table_writer(path) as write:
            stream = pa.ipc.open_stream(file)
            for batch in stream:
                write(pa.Table.from_batches([batch]))
            if not self._job.result.scored.n_rows:
                write(self._job.result.scored.first_rows)


def _title(name: str) -> str:
    if name in _TITLES:
        return _TITLES[name]
    kind, _, own = name.partition("-")
    return joined([_TITLES[kind], own.replace("page-", "")], ": ") if kind in _TITLES else name


def export_options(language: str) -> Options:
    takes = export.BACK_ENDS[language].takes
    return {name: option for name, option in offered(export.ExportOptions).items() if name in takes}


def _write(content: str | bytes, path: Path) -> None:
    with writing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)
