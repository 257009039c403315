"""The parts of a document. All their text is phrases, or else the user's own."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Protocol, Self, TypeAlias

from bayeswood.base.language import Language
from bayeswood.base.phrases import Message, Phrase, Wording, in_sense


class Field(NamedTuple):
    """A value of some records: its name in JSON, its heading, and the form in which it is shown.

    With no `form`, only a spreadsheet has room for it. A page adds the `remark` to the heading.
    An English spreadsheet heads its column by the key, or else by the `alias`.
    """

    key: str
    heading: str
    form: Callable[[Any], str] | None = None
    remark: str = ""
    alias: str = ""


class Records(NamedTuple):
    """What a table was made from. A spreadsheet holds this, with one figure to a cell."""

    fields: Sequence[Field]
    lines: Sequence[Mapping[str, Any]]


class ResultTable(NamedTuple):
    """Its first `labels` columns are set to the left, and the rest to the right.

    `name` stands for a missing or long `title` on a sheet's tab and on a page. The `main` table is
    the first sheet. A page shades the `marked` rows, and may have a `style` for it.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    title: str = ""
    labels: int = 1
    name: str = ""
    records: Records | None = None
    main: bool = False
    marked: Collection[int] = ()
    style: Literal["figures", "matrix"] = "figures"
    wrap: int = 0  # the width at which print breaks the last label


class Data(NamedTuple):
    """A table that only a spreadsheet has room for, or that the text says in another way."""

    records: Records
    name: str
    main: bool = False


class Decorated(Phrase):
    """A cell's `text`, and what a page adds: a `swatch` of colour, a `tint` or a `remark`.

    `span` draws an interval, as its start, its estimate and its end, each from 0 to 1.
    """

    text: str
    swatch: str
    tint: str
    remark: str
    span: tuple[float, float, float] | None

    def __new__(
        cls,
        text: str,
        *,
        swatch: str = "",
        tint: str = "",
        remark: str = "",
        span: tuple[float, float, float] | None = None,
    ) -> Self:
        made = super().__new__(cls, text)
        made.text, made.swatch, made.tint, made.remark, made.span = text, swatch, tint, remark, span
        return made

    def parts(self, wording: Wording) -> list[str]:
        return [self.text]


class Paragraph(NamedTuple):
    """Print gives each sentence a line. A bare text among the blocks is a paragraph too."""

    sentences: Sequence[str]
    style: Literal["", "note", "notice", "legend", "lines"] = ""
    id: str = ""


class Bullets(NamedTuple):
    """A list of things that need attention."""

    items: Sequence[str]
    title: str = ""
    id: str = ""


class Preformatted(NamedTuple):
    """Text whose lines and spaces matter, and so is laid out anew in each language."""

    lay_out: Callable[[Language], str]
    id: str = ""


class Drawing(Protocol):
    """What a figure needs of a canvas. Sizes are in pixels; a narrow screen opens at `focus`."""

    @property
    def title(self) -> str: ...
    @property
    def svg(self) -> str: ...
    @property
    def width(self) -> int: ...
    @property
    def height(self) -> int: ...
    @property
    def left(self) -> float: ...
    @property
    def focus(self) -> float: ...


class Illustration(NamedTuple):
    """With a `link`, a page has only those words, which download it."""

    name: str
    drawing: Drawing
    caption: str = ""
    link: str = ""


class Tiles(NamedTuple):
    """The headline figures of a page: each one's name, value and remark."""

    figures: Sequence[tuple[str, str, str]]


class Widget(NamedTuple):
    """HTML's own extra, such as a form: markup, and any style and script that it needs.

    Another kind of report has the blocks `on_paper` in its place.
    """

    html: str = ""
    style: str = ""
    script: str = ""
    on_paper: Sequence["Block"] = ()


class Section(NamedTuple):
    """Print needs no heading, since its tables have titles. One with no blocks is left out."""

    id: str
    heading: str
    blocks: Sequence["Block"]


class Panel(NamedTuple):
    """Blocks that a page sets side by side in some `layout`, or folds under a `summary`."""

    blocks: Sequence["Block"]
    layout: Literal["", "cards", "drawings", "columns"] = ""
    summary: str = ""
    is_open: bool = False


class Detail(NamedTuple):
    """What only a report has room for. It is built when one is made; print has the `brief` form.

    A notebook's cell has the brief form too, if the detail is for a `whole_page`.
    """

    build: Callable[[Language], Iterable["Block"]]
    brief: Sequence["Block"] = ()
    whole_page: bool = False


Plain: TypeAlias = Paragraph | Bullets | Preformatted | ResultTable
Block: TypeAlias = str | Plain | Data | Illustration | Tiles | Widget | Section | Panel | Detail


class Document(NamedTuple):
    """All that a result has to say. What comes before its first section is its summary."""

    blocks: Sequence[Block]
    title: str = ""
    kicker: Sequence[str | None] = ()


def plain_blocks(blocks: Iterable[Block], with_data: bool = False) -> Iterator[Plain]:
    """What is left for a medium of text and tables."""
    for block in blocks:
        if isinstance(block, str):
            yield Paragraph([block])
        elif isinstance(block, Section | Panel):
            yield from plain_blocks(block.blocks, with_data)
        elif isinstance(block, Detail):
            yield from plain_blocks(block.brief, with_data)
        elif isinstance(block, Data) and with_data:
            yield ResultTable((), (), name=block.name, records=block.records, main=block.main)
        elif isinstance(block, Plain) and not (
            isinstance(block, Paragraph) and not block.sentences
        ):
            yield block


def expanded(
    blocks: Iterable[Block], language: Language, is_whole_page: bool = True, on_paper: bool = False
) -> Iterator[Block]:
    """What a report has: each detail built and, `on_paper`, each widget's stand-in."""
    for block in blocks:
        if isinstance(block, Detail):
            inner = block.brief if block.whole_page and not is_whole_page else block.build(language)
            yield from expanded(inner, language, is_whole_page, on_paper)
        elif isinstance(block, Widget) and on_paper:
            yield from expanded(block.on_paper, language, is_whole_page, on_paper)
        else:
            yield block


def table_of(
    fields: Sequence[Field],
    lines: Sequence[Mapping[str, Any]],
    title: str = "",
    *,
    with_empty: bool = False,
    **more: Any,
) -> ResultTable:
    """A row for each record. A field that none has a value for is shown only `with_empty`."""
    shown = [f for f in fields if f.form]
    if lines and not with_empty:
        shown = [f for f in shown if any(line.get(f.key) is not None for line in lines)]
    rows = [
        [f.form(line[f.key]) if f.key in line else "" for f in shown if f.form] for line in lines
    ]
    return ResultTable(
        [f.heading for f in shown], rows, title, records=Records(fields, lines), **more
    )


def figures_table(
    fields: Sequence[Field], lines: Sequence[Mapping[str, Any]], **more: Any
) -> ResultTable:
    """The first record's figures, one to a row. A spreadsheet has a line for each record."""
    rows = [
        [Decorated(f.heading, remark=f.remark), f.form(lines[0][f.key])]
        for f in fields
        if f.form and f.key in lines[0]
    ]
    header = [Message("figure"), Message("value")]
    return ResultTable(
        header, rows, name=in_sense("numbers", "Figures"), records=Records(fields, lines), **more
    )


def as_it_is(text: str) -> str:
    """The form of a field that is text already."""
    return text


def showing(fields: Iterable[Field], keys: Collection[str]) -> list[Field]:
    """The fields, of which only those with these keys are shown."""
    return [field if field.key in keys else field._replace(form=None) for field in fields]


def figure_of(
    drawings: Mapping[str, Callable[[], Drawing]], name: str, caption: str = ""
) -> list[Block]:
    """The figure of that name, if the drawings have it."""
    return [Illustration(name, drawings[name](), caption)] if name in drawings else []
