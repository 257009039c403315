"""A card as a table, and the size at which it fills no more than one sheet of A4."""

import math
from collections.abc import Iterable

from bayeswood.base.language import Language
from bayeswood.cards.explaining.printed import fitting_page
from bayeswood.cards.explaining.rows import Row
from bayeswood.cards.explaining.totals import risk_blocks
from bayeswood.cards.model.scale import Scale
from bayeswood.cards.model.text import CardText
from bayeswood.documents.fitting import clipped, width_of
from bayeswood.models.factors.factor_model import FactorModel

# In pixels. style.css has the same margins and sizes.
_SHEET_WIDTH, _SHEET_HEIGHT = 687, 1016
_FONT, _LINE, _PADDING = 14, 18, 7
_WIDEST_FONT, _BOLD = 1.19, 1.15  # against `width_of`, and against plain text
_WIDEST_LABEL, _WIDEST_SUBJECT, _WIDEST_HEADS, _TALLEST_HEAD = 110, 260, 420, 140
_ZOOMS = [percent / 100 for percent in range(90, 29, -2)]


class CardView:
    """`followed` is the class whose rate is shown; without one, each row's commonest is."""

    def __init__(self, model: FactorModel, scale: Scale, language: Language) -> None:
        self._language = language
        self._labels = tuple(map(language.text, model.schema.class_column.labels))
        text = CardText(model.schema, model.lines, scale)
        self.good = good = scale.good
        self.followed = (
            None if good is None else clipped(self._labels[scale.followed], _WIDEST_LABEL)
        )
        self.heads = self._labels if good is None else (language.say("points"),)
        self.is_crowded = sum(map(width_of, self.heads)) > _WIDEST_HEADS
        # Crowded heads stand upright, and a browser's print misjudges their width unless told.
        self.head_widths = [
            _FONT * _n_lines(head, _TALLEST_HEAD / _BOLD)
            if self.is_crowded
            else _width(head) * _BOLD
            for head in self.heads
        ]
        page = fitting_page(text, language)
        self.instructions, self.notes = " ".join(page.instructions), page.notes
        self.risks = risk_blocks(text)
        self.words = [language.text(text.line(line)) for line in model.lines]
        self.rows = list(map(self._typeset, page.rows))
        widest = _widest(row.subject for row in page.rows) * _BOLD
        self.subject_width = math.ceil(min(widest, _WIDEST_SUBJECT)) + 2 * _PADDING
        self.chances = [(total.replace("-", "−"), chance) for total, chance in page.chances]

    def _typeset(self, row: Row) -> Row:
        rate = row.rate
        if self.good is None and rate:
            rate = f"{clipped(self._labels[row.of], _WIDEST_LABEL)} {rate}"
        return row._replace(points=[each.replace("-", "−") for each in row.points], rate=rate)

    def zoom(self, title: str, summary: str) -> float:
        """The largest at which the card fits a sheet, below the page's title and summary.

        No script runs while a browser lays out its print, so the height is an estimate, and errs
        on the tall side.
        """
        fitting = (
            z for z in _ZOOMS if z * self._height(_SHEET_WIDTH / z, title, summary) <= _SHEET_HEIGHT
        )
        return next(fitting, _ZOOMS[-1])

    def _height(self, width: float, title: str, summary: str) -> float:
        points = zip(*(row.points for row in self.rows), strict=True)
        columns = zip(self.head_widths, points, strict=True)
        widths = [
            *(max(head, _widest(column) * _BOLD) for head, column in columns),
            _widest(["100%"]),
            _widest([self.followed or self._language.say("mostly"), *(r.rate for r in self.rows)]),
        ]
        room = width - sum(widths) - 2 * _PADDING * (len(widths) + 1)
        subjects = self.subject_width
        n_lines = sum(
            max(
                _n_lines(row.subject if row.opens else "", (subjects - _PADDING) / _BOLD),
                _n_lines(row.text, room - subjects),
            )
            if row.subject
            else _n_lines(row.text, room)
            for row in self.rows
        )
        table = (
            _LINE * n_lines
            + _PADDING * len(self.rows)
            + (_TALLEST_HEAD + 10 if self.is_crowded else 30)
        )
        prose = sum(_n_lines(text, width) for text in (summary, self.instructions, self.notes))
        strip = sum(_widest(pair) + 10 for pair in self.chances) + (200 if self.chances else 0)
        tiles_and_margins = 220
        return (
            table
            + 30 * _n_lines(title, width / 2)
            + 21 * (prose + 3)  # the summary has up to three paragraphs, and the notes two
            + 66 * math.ceil(strip / width)
            + sum(90 + 26 * len(each.rows) for each in self.risks)
            + tiles_and_margins
        )


def _width(text: str) -> float:
    return width_of(text) * _FONT / 12 * _WIDEST_FONT


def _widest(texts: Iterable[str]) -> float:
    return max(map(_width, texts))


def _n_lines(text: str, room: float) -> int:
    """How many lines the text takes when it is broken between words."""
    room, n_lines, used = max(room, _FONT), 1, 0.0
    for word in map(_width, text.split()):
        if used and used + word > room:
            n_lines, used = n_lines + 1, 0
        n_lines += math.ceil(word / room) - 1
        used += word + _width(" ")
    return n_lines
