"""What every result has: a document, and so a printed form and a notebook form."""

from bayeswood.documents.blocks import Document
from bayeswood.documents.text import as_text


class Shown:
    """A subclass gives its `_document`. The underscore keeps that out of the public interface."""

    def _document(self) -> Document:
        raise NotImplementedError

    def __str__(self) -> str:
        return as_text(self._document())

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        from bayeswood.documents.html import as_fragment

        return as_fragment(self._document())


def document_of(result: Shown) -> Document:
    """All that a result has to say."""
    return result._document()
