"""Reports, as users ask for them."""

from html import escape

from bayeswood.base.files import FileKind, PathLike, writing
from bayeswood.base.language import Language
from bayeswood.base.options import as_flag
from bayeswood.base.phrases import Message
from bayeswood.documents.blocks import Document
from bayeswood.documents.shown import Shown

REPORT_FILE = FileKind(Message("a report"), (".html", ".htm"))


class Report:
    """One HTML page that needs no network. A notebook shows it whole, with its form."""

    def __init__(self, html: str) -> None:
        self.html = html

    def save(self, path: PathLike) -> None:
        """Write the page."""
        with writing(path, REPORT_FILE) as file:
            file.write(self.html.encode(errors="replace"))

    def _repr_html_(self) -> str:
        frame = 'title="Report" style="width:100%;height:800px;border:0"'
        frame += ' sandbox="allow-scripts allow-downloads"'
        return f'<iframe {frame} srcdoc="{escape(self.html)}"></iframe>'

    def __repr__(self) -> str:
        return f"<bayeswood report: {len(self.html):,} characters of HTML>"


class Reported(Shown):
    """Gives a result the public method that makes its document a page."""

    def report(self, path: PathLike | None = None, *, lang: str = "en") -> Report:
        """One HTML page, in English or with `lang="es"` in Spanish; written to `path` if given."""
        return report_of(self._document(), path, lang)


def report_of(document: Document, path: PathLike | None, lang: str) -> Report:
    from bayeswood.documents.html import as_page

    made = Report(as_page(document, Language(lang, typeset=True, word_remedy=as_flag)))
    if path is not None:
        made.save(path)
    return made
