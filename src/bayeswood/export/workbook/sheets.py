"""A card as a workbook: its lines to edit, a sheet that scores a case, and where it came from."""

import io
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import Any

from bayeswood.base.messages import BayeswoodError
from bayeswood.base.phrases import Remedy
from bayeswood.base.version import VERSION
from bayeswood.cards.editing import sheet
from bayeswood.cards.model.conditions import Condition, Slope
from bayeswood.cards.model.lines import Line
from bayeswood.cards.model.text import CardText
from bayeswood.export.workbook.formulas import LAST_ROW, Formula, Grids, Scoring
from bayeswood.formats.writers import workbook
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.saving.file import Fitted
from bayeswood.schema.columns import Column
from bayeswood.schema.kinds import DATE, TIME_OF_DAY

_CREATED = datetime(2000, 1, 1)  # so that one card always gives the same bytes
_FIRST_SERIAL = 61  # programs disagree on the days before March 1900
_HEADING: dict[str, Any] = {
    "bold": True,
    "bg_color": "#E8EDF2",
    "bottom": 1,
    "text_wrap": True,
    "valign": "top",
}
_CENTRED: dict[str, Any] = {"align": "center"}
_INPUT = {"bg_color": "#FFF8DC", "border": 1, "border_color": "#D0D0D0", **_CENTRED}
_FAINT = {"font_color": "#666666", **_CENTRED}
_HELP = (
    "On the sheet Lines, change points or cuts, and delete or add rows.",
    "Type yes under 'locked' to keep a line's points. All other points are fitted again.",
    "A range has 'over' or 'from', and 'up to' or 'under'; either end may be empty.",
    "A group has 'levels', with a semicolon between them. The sheet Levels lists them.",
    "A slope gives its points for 'each full' step from 'over' until 'up to'.",
    "With yes under 'missing', a missing value meets the condition too.",
    "Rows that share a 'line' number are one rule, which has its points once.",
    "A new line needs no number and no points, and may name any column of the data.",
    "The sheet Score follows the lines as they are typed.",
    "Then run: bayeswood fit DATA --edits THIS.xlsx -o edited.json",
)


def write(fitted: Fitted, language: str, options: Any) -> bytes:
    """The file's content."""
    card = fitted.predictor
    if not isinstance(card, FactorModel) or card.scale is None:
        raise BayeswoodError(
            "Only a card is exported as a workbook, and this is a {method} model. Fit one with "
            "{remedy}.",
            method=fitted.method,
            remedy=Remedy("method", "card"),
        )
    content = io.BytesIO()
    with workbook(content) as book:
        book.set_properties({"created": _CREATED})
        writer = _Writer(book, fitted, card)
        scoring = Scoring(card, [*writer.headings], sum(max(len(x.parts), 1) for x in card.lines))
        grids = scoring.grids(fitted.edit_notices)
        writer.lines()
        writer.score(grids)
        writer.about()
        writer.plain(sheet.LEVELS, grids.levels, [24, 28, 28, 10, 10])
        writer.plain(sheet.WORKING, grids.working, [14] * max(map(len, grids.working)))
        hidden = book.add_worksheet(sheet.MODEL)
        for row, text in enumerate(sheet.packed(fitted)):
            hidden.write_string(row, 0, text)
        hidden.hide()
    return content.getvalue()


class _Writer:
    def __init__(self, book: Any, fitted: Fitted, card: FactorModel) -> None:
        assert card.scale is not None
        self._book, self._fitted, self._card = book, fitted, card
        self._text = CardText(card.schema, card.lines, card.scale)
        self._names, self._points = (
            sheet.attribute_names(card.schema.places),
            sheet.points_headings(card),
        )
        self.headings = ["line", "attribute", *sheet.CONDITION, *self._points.values(), "locked"]
        self._format = cache(lambda **style: book.add_format(style))

    def lines(self) -> None:
        card, page = self._card, self._book.add_worksheet(sheet.LINES)
        good, classes = self._text.scale.good, self._text.classes
        rated = [] if good is None else [f"rate of {classes[self._text.scale.followed]}"]
        headings = [*self.headings, "share of rows", *rated]
        self._row(page, 0, headings, **_HEADING, **_CENTRED)
        self._row(page, 0, headings[1:3], 1, **_HEADING)
        locked, row = self._fitted.edits.locked if self._fitted.edits else (), 0
        for number, line in enumerate(card.lines):
            for place, cells in enumerate(self._conditions(line)):
                row, cells["line"] = row + 1, number
                if place == 0:
                    cells |= {name: line.points[code] for code, name in self._points.items()}
                    cells["locked"] = "yes" if number in locked else None
                    self._row(
                        page, row, self._shares(line), len(self.headings), num_format="0%", **_FAINT
                    )
                column = card.schema[line.attributes[place]] if line.parts else Column("")
                for at, heading in enumerate(self.headings):
                    if heading in (*sheet.ENDS, sheet.FILL, sheet.SPECIAL) and heading in cells:
                        value, style = _shown(column, cells[heading])
                        self._row(page, row, [value], at, **style, **_CENTRED)
                    else:
                        self._row(page, row, [cells.get(heading)], at)
        widest = max(map(len, [sheet.START, *self._names.values()]))
        page.set_column(0, 0, 6, self._format(**_CENTRED))
        page.set_column(1, 1, min(widest + 3, 40))
        page.set_column(2, 2, 28, self._format(num_format="@"))  # or 1-2 would become a date
        page.set_column(3, len(headings) - 1, 11, self._format(**_CENTRED))
        page.set_row(0, 32)
        page.freeze_panes(1, 2)
        for at in map(self.headings.index, ("missing", "locked")):
            choice = {"validate": "list", "source": ["yes", "no"], "show_error": False}
            page.data_validation(1, at, LAST_ROW, at, choice)

    def score(self, grids: Grids) -> None:
        page = self.plain(sheet.SCORE, grids.score, [26, 18, 18, 26, 3, 24, 16, 16])
        self._row(page, 0, grids.score[0][1:3], 1, **_HEADING, **_CENTRED)
        for row, cells in enumerate(grids.score):
            if row and len(cells) > 6:
                digits = "0.0000" if cells[5].startswith("p_") else "General"
                self._row(page, row, cells[6:7], 6, bold=True, num_format=digits, **_CENTRED)
        for row, column in enumerate(self._card.schema.attributes, 1):
            style = _shown(column, 0)[1] if column.kind.is_quantity else {"num_format": "@"}
            page.write_blank(row, 1, None, self._format(**_INPUT, **style))
            self._row(
                page,
                row,
                grids.score[row][2:3],
                2,
                **_FAINT,
                **style if column.kind.is_quantity else {},
            )
            if choices := grids.choices.get(column.name):
                choice = {"validate": "list", "source": f"={choices}", "show_error": False}
                page.data_validation(row, 1, row, 1, choice)

    def about(self) -> None:
        fitted, page = self._fitted, self._book.add_worksheet(sheet.ABOUT)
        weights = zip(self._text.classes, self._card.lines[0].counts[1].tolist(), strict=True)
        dropped = [name for name in fitted.offered if name not in self._card.schema]
        parts: dict[str, Sequence[Sequence[Any]]] = {
            "The card": [
                [text]
                for text in (*fitted.edit_notices, *self._text.instructions(), *self._text.notes())
            ],
            "To edit it": [[text] for text in _HELP],
            "The data that it came from": [
                ["training rows", fitted.n_rows],
                *([f"weight of class {label}", weight] for label, weight in weights),
                ["attributes used", "; ".join(self._names.values())],
                ["attributes not used", "; ".join(dropped)],
            ],
            "Its settings, for the record": [
                *map(list, sheet.settings_of(fitted).items()),
                ["exported by", f"bayeswood {VERSION}"],
            ],
        }
        row = 0
        for title, rows in parts.items():
            self._row(page, row, [title, ""], **_HEADING)
            for at, cells in enumerate(rows, row + 1):
                self._row(page, at, cells, align="left")
            row += len(rows) + 2
        page.set_column(0, 0, 30)
        page.set_column(1, 1, 80)

    def plain(self, name: str, rows: Sequence[Sequence[Any]], widths: Sequence[int]) -> Any:
        page = self._book.add_worksheet(name)
        for row, cells in enumerate(rows):
            self._row(page, row, cells, **({} if row else _HEADING))
        for place, width in enumerate(widths):
            page.set_column(place, place, width)
        page.freeze_panes(1, 0)
        return page

    def _conditions(self, line: Line) -> Iterator[dict[str, Any]]:
        if not line.parts:
            yield {"attribute": sheet.START}
        for part in line.parts:
            cells = self._slope(part) if isinstance(part, Slope) else self._clause(part)
            yield {"attribute": self._names[part.attribute]} | {
                heading: value for heading, value in cells.items() if value is not None
            }

    def _clause(self, clause: Condition) -> Mapping[str, Any]:
        names = sheet.level_names(self._card.schema[clause.attribute]) if clause.codes else []
        return {heading: getattr(clause, end) for heading, end in sheet.ENDS.items()} | {
            "levels": "; ".join(names[code] for code in clause.codes) or None,
            sheet.SPECIAL: clause.special,
            "missing": "yes" if clause.missing else None,
        }

    def _slope(self, slope: Slope) -> Mapping[str, Any]:
        own = (x.slope for x in self._card.lines if x.slope and x.attributes[0] == slope.attribute)
        fill = max((each.edge(each.if_missing) for each in own if each.if_missing), default=None)
        return {"over": slope.low, "up to": slope.high, sheet.STEP: slope.step, sheet.FILL: fill}

    def _shares(self, line: Line) -> list[float]:
        weights, good = line.counts[1:].sum(axis=0), self._text.scale.good
        share = weights.sum() / (self._card.lines[0].counts[1].sum() or 1)
        if good is None or not share:
            return [share]
        return [share, weights[self._text.scale.followed] / weights.sum()]

    def _row(self, page: Any, row: int, cells: Sequence[Any], first: int = 0, **style: Any) -> None:
        """Only a `Formula` is one: any other text stays text, whatever it begins with."""
        look = self._format(**style) if style else None
        for place, value in enumerate(cells, first):
            if isinstance(value, Formula):
                page.write_formula(row, place, f"={value.text}", look, value.result)
            elif isinstance(value, str) and value.startswith("<r>") and value.endswith("</r>"):
                # XlsxWriter would copy such a string into the file as its own XML.
                page.write_rich_string(row, place, value[0], self._format(), value[1:])
            elif isinstance(value, str):
                page.write_string(row, place, value, look)
            elif value is not None:
                page.write_number(row, place, value, look)


def _shown(column: Column, value: float) -> tuple[float, dict[str, str]]:
    """One of a column's numbers as a cell holds it, and its format."""
    if column.kind is DATE:
        serial = value + sheet.origin_of(DATE)
        return serial, {
            "num_format": "yyyy-mm-dd"
        } if serial >= _FIRST_SERIAL and not serial % 1 else {}
    return value, {
        "num_format": "hh:mm:ss"
    } if column.kind is TIME_OF_DAY and 0 <= value < 1 else {}
