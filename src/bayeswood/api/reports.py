"""Reports, as users ask for them."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from html import escape

from bayeswood.api.conversion import png_of
from bayeswood.base.extras import importing_extra
from bayeswood.base.files import FileKind, PathLike, ending_of, writing
from bayeswood.base.language import SPOKEN, Language
from bayeswood.base.messages import holding
from bayeswood.base.options import as_flag
from bayeswood.base.phrases import Message
from bayeswood.documents.blocks import Document
from bayeswood.documents.shown import Shown

REPORT_FILE = FileKind(Message("a report"), (".html", ".htm", ".docx"))
# What says a report in a language. Its advice is flags, unless a front has its own words for it.
REPORT_LANGUAGE: ContextVar[Callable[[str], Language]] = ContextVar(
    "report_language",
    default=partial(Language, typeset=True, word_remedy=as_flag),  # noqa: B039
)


class Report:
    """One HTML page that needs no network. A notebook shows it whole, with its form."""

    def __init__(self, document: Document, language: Language) -> None:
        from bayeswood.documents.html import as_page

        self._document, self._language = document, language
        self.html = as_page(document, language)

    def save(self, path: PathLike) -> None:
        """Write the page or, if the name ends in `.docx`, the same report for Word."""
        if ending_of(path) == ".docx":
            content = word_renderer()(self._document, self._language, png_of)
        else:
            content = self.html.encode(errors="replace")
        with writing(path, REPORT_FILE) as file:
            file.write(content)

    def _repr_html_(self) -> str:
        frame = 'title="Report" style="width:100%;height:800px;border:0"'
        frame += ' sandbox="allow-scripts allow-downloads"'
        return f'<iframe {frame} srcdoc="{escape(self.html)}"></iframe>'

    def __repr__(self) -> str:
        return f"<bayeswood report: {len(self.html):,} characters of HTML>"


class Reported(Shown):
    """Gives a result the public method that makes its document a page."""

    def report(self, path: PathLike | None = None, *, lang: str = "en") -> Report:
        """A report in English or, with `lang="es"`, in Spanish; `path` is `.html` or `.docx`."""
        return report_of(self._document(), path, lang)


def report_of(document: Document, path: PathLike | None, lang: str) -> Report:
    with holding(SPOKEN, replace(SPOKEN.get(), code=lang)):  # for the words in a page's script
        made = Report(document, REPORT_LANGUAGE.get()(lang))
    if path is not None:
        made.save(path)
    return made


def report_kind(path: PathLike) -> FileKind:
    """A format whose extra is not installed is refused."""
    if ending_of(path) == ".docx":
        word_renderer()
    return REPORT_FILE


def word_renderer() -> Callable[[Document, Language, Callable[[str, float], bytes] | None], bytes]:
    with importing_extra("word"):
        import vl_convert  # noqa: F401

        from bayeswood.documents.word import as_word
    return as_word
