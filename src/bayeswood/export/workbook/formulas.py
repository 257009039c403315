"""The formulas with which a card's workbook scores a case.

They reach the sheet of lines by row number, so they follow its edits, and outlive deleted rows.
Users' text is only ever in cells that they refer to. They use no function newer than Excel 2007.
"""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from bayeswood.cards.editing import sheet
from bayeswood.cards.editing.sheet import LEVELS, LINES, SCORE, WORKING
from bayeswood.cards.model.lines import line_kernel
from bayeswood.cells.values import (
    MISSING_AMONG_NUMBERS,
    MISSING_TEXTS,
    TRUTHS,
    Level,
    MissingCodes,
    as_code,
)
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.predictor import TIE, most_probable
from bayeswood.schema.columns import Column
from bayeswood.schema.finders import missing_codes_of
from bayeswood.schema.kinds import DATE

LAST_ROW = 1000
SPARE_ROWS = 30  # of the sheet of lines, which the formulas cover beyond those in use
_CASE = ("attribute", "typed", "number", "value", "is special", "place", "means missing", "")
_NUMBERS = {"low": "over", "at_least": "from", "high": "up to", "below": "under"}
_NUMBERS |= {"step": sheet.STEP, "fill": sheet.FILL, "special": sheet.SPECIAL, "line": "line"}

# The working for one row of the sheet of lines. {name} is a cell of that row, {all[name]} is its
# column, {typed[heading]} is the cell on the sheet of lines, and {case[name]} a column of _CASE.
_STEPS = {
    "name": 'TRIM({typed[attribute]}&"")',
    "place": 'IF(OR({name}="",{name}="(start)"),0,'
    "SUMPRODUCT(({case[attribute]}={name})*{case[place]}))",
    "levels": '";"&SUBSTITUTE(SUBSTITUTE(LOWER(TRIM({typed[levels]}&"")),"; ",";")," ;",";")&";"',
    **{
        name: f'IF(TRIM({{typed[{heading}]}}&"")="","",{{typed[{heading}]}}+0)'
        for name, heading in _NUMBERS.items()
    },
    "missing": f'IF(ISNUMBER(FIND("|"&LOWER(TRIM({{typed[missing]}}&""))&"|",'
    f'"|{"|".join(sheet.NO)}|")),0,1)',
    "fills": 'IF({fill}="","",{place})',
    "value": 'IF({place}=0,"",IF(AND(INDEX({case[value]},{place})="",{step}<>""),'
    'IFERROR(INDEX({all[fill]},MATCH({place},{all[fills]},0)),""),INDEX({case[value]},{place})))',
    "is_special": "IF({place}=0,0,INDEX({case[is special]},{place}))",
    "start": 'IF({low}="",{at_least},{low})',
    "nearest": 'IF(OR({step}="",{value}=""),"",MAX(1,MIN(INT(ROUND(({high}-{start})/{step},9)),'
    "ROUND(({value}-{start})/{step},0))))",
    # A step begins at a decimal number of at most 14 digits, which the rounding restores.
    "steps": 'IF(OR({nearest}="",{is_special}=1),0,'
    "{nearest}-IF({value}<ROUND({start}+{nearest}*{step},"
    "13-INT(LOG10(MAX(ABS({start}),ABS({high}))))),1,0))",
    "in_range": 'IF(AND({is_special}=0,{low}&{at_least}&{high}&{below}<>"",'
    'OR({low}="",{value}>{low}),OR({at_least}="",{value}>={at_least}),'
    'OR({high}="",{value}<={high}),OR({below}="",{value}<{below})),1,0)',
    "meets": 'IF({name}="",0,IF({name}="(start)",1,IF({place}=0,NA(),IF({step}<>"",{steps},'
    'IF({value}="",{missing},IF(ISTEXT({value}),'
    'IF(ISNUMBER(FIND(";"&LOWER({value})&";",{levels})),1,0),'
    'IF({special}="",{in_range},IF({value}={special},1,0))))))))',
    "fails": 'IF(AND({name}<>"",{meets}=0),1,0)',
    "times": 'IF({line}="",{meets},IF(SUMIF({all[line]},{line},{all[fails]})>0,0,{meets}))',
    "is_used": 'IF({name}="",0,1)',
}


class Formula(NamedTuple):
    """`result` is what a viewer shows that does not calculate."""

    text: str
    result: Any = ""


class Grids(NamedTuple):
    """The rows of three sheets, and the range that lists each nominal attribute's levels."""

    score: list[list[Any]]
    levels: list[list[Any]]
    working: list[list[Any]]
    choices: dict[str, str]


class Scoring:
    """For a sheet of lines with these `headings`, and `n_rows` rows under them."""

    def __init__(self, card: FactorModel, headings: Sequence[str], n_rows: int) -> None:
        assert card.scale is not None
        self._card, self._scale, self._headings = card, card.scale, headings
        self._n_rows, self._points = n_rows + SPARE_ROWS, sheet.points_headings(card)
        self._names = sheet.attribute_names(card.schema.places)
        names = [*_STEPS, *self._points.values()]
        self._letters = {name: xl_col_to_name(at) for at, name in enumerate(names, len(_CASE))}

    def grids(self, notices: Sequence[str]) -> Grids:
        """`notices` go under the results."""
        levels: list[list[Any]] = [["attribute", "level", "in the data", "as a number", "match"]]
        inputs: list[list[Any]] = [["attribute", "value", "read as", "label", None]]
        case, choices = [[*_CASE]], {}
        for row, column in enumerate(self._card.schema.attributes, 2):
            first = len(levels) + 1
            levels += self._levels(column, row, first)
            if column.kind.is_quantity or not column.size:
                value = _number(column, row) if column.kind.is_quantity else '""'
            else:
                names, matches = (f"{LEVELS}!${x}${first}:${x}${len(levels)}" for x in "BE")
                best, choices[column.name] = f"MAX({matches})", names
                other = _unlisted(column, row) if column.pooled else '""'
                if column.tick_box:
                    blank = sheet.level_names(column)[column.own_levels.index("")]
                    other = f'IF({_is_gap(row)},"{blank}",{other})'
                value = f"IF({best}=0,{other},INDEX({names},MATCH({best},{matches},0)))"
            case.append(self._case(column, row, value))
            read = Formula(f'IF({WORKING}!D{row}="","missing",{WORKING}!D{row})', "missing")
            inputs.append([self._names[column.name], None, read, column.title or None, None])
        results = [*self._results(), [], *([text] for text in notices)]
        return Grids(_beside(inputs, results), levels, _beside(case, self._lines()), choices)

    def _case(self, column: Column, row: int, value: str) -> list[Any]:
        given, typed = f"{SCORE}!B{row}", f"B{row}"
        truths = [",".join(f'{typed}="{w}"' for w, n in TRUTHS.items() if n == k) for k in (0, 1)]
        number = (
            f'IF({typed}="","",IF(ISNUMBER({given}),{given},IF(OR({truths[1]}),1,'
            f'IF(OR({truths[0]}),0,IFERROR(VALUE({typed}),"")))))'
        )
        codes = [f"D{row}={_literal(column, code)}" for code in column.special]
        usual = MISSING_AMONG_NUMBERS if column.kind.is_quantity else MISSING_TEXTS
        texts = {*usual, *MissingCodes(column.missing).texts}
        if column.tick_box:  # its declared codes are missing, and not blank
            texts = {text for text in usual if text not in MissingCodes(column.missing)}
        has_gaps = column.kind.is_quantity or column.pooled or column.tick_box
        return [
            self._names[column.name],
            Formula(f'TRIM({given}&"")'),
            Formula(number),
            Formula(value),
            Formula(f"IF(OR({','.join(codes)}),1,0)") if codes else 0,
            row - 1,
            f"|{'|'.join(sorted({t.lower() for t in texts}))}|" if has_gaps else None,
            None,
        ]

    def _levels(self, column: Column, at: int, first: int) -> list[list[Any]]:
        """As `LevelFinder` does, it prefers the level itself, then its number, then its label."""
        if column.kind.is_quantity:
            return []
        given, typed, number = f'{SCORE}!$B${at}&""', f"{WORKING}!$B${at}", f"{WORKING}!$C${at}"
        rows: list[list[Any]] = []
        for level, name in zip(column.levels or (), sheet.level_names(column), strict=True):
            row, code = first + len(rows), as_code(level)
            alike = [
                f"EXACT(LOWER(TRIM({x}{row})),LOWER({typed}))"
                if column.fold
                else f"EXACT({x}{row},{given})"
                for x in "CB"
            ]
            same = alike[0] if isinstance(code, str) else f"{number}=D{row}"
            match = f'IF({typed}="",0,IF(EXACT(C{row},{given}),3,IF({same},2,IF({alike[1]},1,0))))'
            spelt = None if isinstance(code, str) or abs(code) > 1e300 else float(code)
            rows.append([self._names[column.name], name, str(level), spelt, Formula(match)])
        return rows

    def _lines(self) -> list[list[Any]]:
        last = max(len(self._names), 1) + 1
        case = {
            n: f"${xl_col_to_name(at)}$2:${xl_col_to_name(at)}${last}" for at, n in enumerate(_CASE)
        }
        whole = {name: self._column(name) for name in _STEPS}
        rows: list[list[Any]] = [[name.replace("_", " ") for name in self._letters]]
        for row in range(2, self._n_rows + 2):
            typed = {name: f"INDEX({self._typed(name)},{row})" for name in self._headings}
            own = {name: f"{self._letters[name]}{row}" for name in _STEPS}
            texts = [
                text.format(**own, all=whole, typed=typed, case=case) for text in _STEPS.values()
            ]
            for points in map(typed.get, self._points.values()):
                texts.append(f'IF(TRIM({points}&"")="",0,{own["times"]}*{points})')
            rows.append(list(map(Formula, texts)))
        return rows

    def _results(self) -> list[list[Any]]:
        """Named as `predict` names its columns. Column H has the classes, beside their chances."""
        card, scale, n_totals = self._card, self._scale, len(self._points)
        labels = card.schema.class_column.labels
        blank = np.array(
            [[np.nan if c.kind.is_quantity else c.size] for c in card.schema.attributes], float
        )
        blank, chances = blank.reshape(-1, 1), np.zeros((1, len(labels)))
        card.score(blank, chances)
        totals = line_kernel(card.schema, card.lines).times(blank)[:, 0] @ [
            x.points for x in card.lines
        ]
        first_p, last_p = 3 + n_totals, 2 + n_totals + len(labels)
        scores, ps, classes = (
            f"$G$3:$G${first_p - 1}",
            f"G{first_p}:G{last_p}",
            f"H{first_p}:H{last_p}",
        )
        is_covered = (
            f"COUNTA({self._typed('attribute')})-1<=SUM({WORKING}!{self._column('is_used')})"
        )
        best = f"INDEX({classes},MATCH(MAX({ps}),{ps},0))"
        if scale.good is not None:
            best = f"IF(G{first_p}<G{last_p}-{TIE:.9f},H{last_p},H{first_p})"
        rows: list[list[Any]] = [["result", "", "class"]]
        rows.append(["prediction", Formula(best, labels[int(most_probable(chances)[0])])])
        for code, heading in self._points.items():
            total = f"IF({is_covered},SUM({WORKING}!{self._column(heading)}),NA())"
            name = "score" if scale.good is not None else f"score_{labels[code]}"
            rows.append([name, Formula(total, float(totals[code])), labels[code]])
        double = _plain(scale.points_to_double)
        for code, label in enumerate(labels):
            if scale.good is None:
                chance = f"2^((G{3 + code}-MAX({scores}))/{double})"
                chance += f"/SUMPRODUCT(2^(({scores}-MAX({scores}))/{double}))"
            else:
                doublings = f"(G3-{_plain(scale.points)})/{double}+LN({_plain(scale.odds)})/LN(2)"
                chance = f"1/(1+2^MIN(1000,{-1 if code == scale.good else 1}*({doublings})))"
            rows.append([f"p_{label}", Formula(chance, float(chances[0, code])), label])
        problem = (
            "A value or a line cannot be read, or a line is on a new attribute or too far down. "
            "Correct it, or refit and export again."
        )
        return [*rows, [Formula(f'IF(ISERROR(G3),"{problem}","")')]]

    def _column(self, name: str) -> str:
        return f"${self._letters[name]}$2:${self._letters[name]}${self._n_rows + 1}"

    def _typed(self, heading: str) -> str:
        letter = xl_col_to_name(self._headings.index(heading))
        return f"{LINES}!${letter}$1:${letter}${LAST_ROW}"


def _number(column: Column, row: int) -> str:
    """The value of a numeric attribute: "" if it is missing, and an error if it is no number."""
    number = f"INT(C{row})" if column.kind is DATE else f"C{row}"
    ranges = missing_codes_of(column).ranges
    within = [
        f"AND({number}>={_literal(column, low)},{number}<={_literal(column, high)})"
        for low, high in ranges
    ]
    known = f'IF(OR({",".join(within)}),"",{number})' if within else number
    if column.kind.is_moment:  # 202401 is no serial number, and a date with a time is no time
        is_moment = f"C{row}>=1000"
        is_digits = f"OR(AND(C{row}>=190001,C{row}<>2958465),AND(C{row}>1,C{row}<13))"
        known = f"IF({is_digits if column.kind is DATE else is_moment},NA(),{known})"
    return f'IF(ISNUMBER(C{row}),{known},IF(ISNUMBER(FIND("|"&LOWER(B{row})&"|",G{row})),"",NA()))'


def _is_gap(row: int) -> str:
    return f'ISNUMBER(FIND("|"&LOWER(B{row})&"|",G{row}))'


def _unlisted(column: Column, row: int) -> str:
    """The value of a pooled attribute that is none of its levels: the last, unless missing."""
    gaps = [_is_gap(row)]
    gaps += [
        f"AND(ISNUMBER(C{row}),C{row}>={_plain(low)},C{row}<={_plain(high)})"
        for low, high in MissingCodes(column.missing, column.missing_ranges).ranges
    ]
    return f'IF(OR({",".join(gaps)}),"","{sheet.level_names(column)[-1]}")'


def _literal(column: Column, number: Level) -> str:
    return _plain(float(number) + sheet.origin_of(column.kind))


def _plain(number: float) -> str:
    text = repr(min(max(float(number), -9e307), 9e307)).upper().removesuffix(".0")
    return f"({text})" if number < 0 else text


def _beside(left: list[list[Any]], right: list[list[Any]]) -> list[list[Any]]:
    pairs = zip_longest(left, right)
    return [[*(one or [None] * len(left[0])), *(other or ())] for one, other in pairs]
