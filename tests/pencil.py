"""Scores a case from a card's printed text, as a person would. It imports nothing of bayeswood."""

import json
import re
from datetime import date
from fractions import Fraction
from functools import cache
from itertools import chain
from types import SimpleNamespace

NUMBER = r"\d{4}-\d\d-\d\d|\d\d:\d\d(?::\d\d)?|-?\d+(?:[,\u202f]\d{3})*(?:\.\d+)?"
QUOTED = r'"(?:[^"\\]|\\.)*"'
GT, GE, LE, LT = Fraction.__gt__, Fraction.__ge__, Fraction.__le__, Fraction.__lt__
END = r"\.(?: |$)"
# What a reader of each language understands.
ENGLISH = SimpleNamespace(
    start="Start with",
    sides={"over": GT, "after": GT, "from": GE, "up to": LE, "under": LT, "before": LT},
    slope=rf"each (?:one|full ({NUMBER})(?: days)?)(?: (?:above|after) ({NUMBER}))?, "
    r"at most (?:once|([\d,]+) times)",
    scale=r"At (\S+) points the odds of .* = (.*) are (\S+) to 1; every (\S+) more",
    lead=r"A lead of (\S+) points",
    answer=r"a total of (\S+) or more gives (.*); (\S+) or less gives (.*?)\. At ",
    legend=r"Classes: (.*)\.",
    filled=r"count it as: (.*?)" + END,
    gaps=r"For a missing value, (or a level [^:]*)?add these points: (.*?)" + END,
    coded=r"For a special code, add these points: (.*?)" + END,
    special=r"A special code \((.*?)\) meets no range",
    as_missing=r"These count as missing: (.*?)" + END,
    zeros=r"These get 0 points: (.*?)" + END,
    **{"or_": " or ", "and_": " and ", "is_": " is ", "in_": " in ", "code": "special code "},
    **{"missing": "missing", "unlisted": "unlisted", "pooled": "(other)", "rest": "any other"},
    **{"or_less": " or less", "or_more": " or more", "blank": "(blank)"},
)
SPANISH = SimpleNamespace(
    start="Empiece con",
    sides={
        "más de": GT,
        "después de": GT,
        "desde": GE,
        "hasta": LE,
        "menos de": LT,
        "antes de": LT,
    },
    slope=rf"por cada (?:unidad(?: completa)?|({NUMBER})(?: días)? completos)"
    rf"(?: (?:por encima de|después del) "
    rf"({NUMBER}))?, máx\. (\d+) ve(?:z|ces)",
    scale=r"Con (\S+) puntos, las posibilidades de .* = (.*) son de (\S+) a 1; .* cada (\S+) ",
    lead=r"Con (\S+) puntos de ventaja",
    answer=r"un total de (\S+) o más da (.*); (\S+) o menos da (.*?)\. Con ",
    legend=r"Clases: (.*)\.",
    filled=r"cuéntelo como: (.*?)" + END,
    gaps=r"Si falta el dato, (o es una categoría [^:]*)?sume estos puntos: (.*?)" + END,
    coded=r"Por un código especial, sume estos puntos: (.*?)" + END,
    special=r"Un código especial \((.*?)\) no entra",
    as_missing=r"Cuentan como dato faltante: (.*?)" + END,
    zeros=r"Reciben 0 puntos: (.*?)" + END,
    **{"or_": " o ", "and_": " y ", "is_": ": ", "in_": " en ", "code": "código especial "},
    **{"missing": "sin dato", "unlisted": "categoría no nombrada", "pooled": "(otros)"},
    **{"rest": "cualquier otr", "or_less": " o menos", "or_more": " o más", "blank": "(en blanco)"},
)


def number(value):
    """Exactly the number that is written. A date is its count of days, and a time of seconds."""
    text = str(value)
    if re.match(r"\d{4}-\d\d-\d\d", text):
        return Fraction(date.fromisoformat(text[:10]).toordinal())
    if ":" in text:
        return sum(Fraction(part) * 60 ** (2 - at) for at, part in enumerate(text.split(":")))
    return Fraction(re.sub("[,\u202f]", "", text))


def split(text, separator):
    """At each separator that is outside quotation marks."""
    hidden = re.sub(QUOTED, lambda match: "_" * len(match[0]), text)
    ends = [0, *(end for match in re.finditer(separator, hidden) for end in match.span()), None]
    return [text[start:end] for start, end in zip(ends[::2], ends[1::2], strict=True)]


def unquoted(label):
    return json.loads(label) if label.startswith('"') else label


class Pencil:
    """`names` are the columns of a case. `rows` has (conditions, points, share) for each row."""

    def __init__(self, page, names):
        self.names = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        self.words = words = ENGLISH if ENGLISH.start in page else SPANISH
        self._options, self._read, self._times = map(
            cache, (self._options, self._read, self._times)
        )
        blocks = page.split("\n\n")
        at = next(at for at, block in enumerate(blocks) if f"\n{words.start} " in block)
        heading, self.notes = (block.replace("\n", " ") for block in blocks[at - 1 : at + 2 : 2])
        header, *lines = blocks[at].splitlines()
        self.scale, self.turn = re.search(words.scale, heading), re.search(words.answer, heading)
        self.double = number(self.scale[4] if self.scale else re.search(words.lead, heading)[1])
        n_points = len(re.match(rf"{words.start}((?: +-?\d+)+) +100%", lines[0])[1].split())
        self.classes = re.split("  +", header.strip())[:n_points]
        if legend := re.search(words.legend, heading):
            self.classes = [each.split(" = ", 1)[1] for each in split(legend[1], "; ")]
        self.rows = list(self._rows(lines, n_points))
        self.filled = dict(each.split(" = ") for each in self._listed(words.filled))
        self.asked = [pair for conditions, _, _ in self.rows for pair in conditions]
        named = re.compile(rf"({self.names})(?: \(.*?\))? = (.*)")
        self.asked += [named.fullmatch(each).groups() for each in self._listed(words.zeros)]
        self.special, self.as_missing = self._codes(words.special), self._codes(words.as_missing)
        strips = [
            re.split("  +", line)[1:] for line in "".join(blocks[at + 2 : at + 3]).split("\n")
        ]
        self.chances = dict(zip(chain(*strips[::2]), chain(*strips[1::2]), strict=True))

    def _listed(self, pattern):
        found = re.search(pattern, self.notes)
        return split(found[1], "; ") if found else []

    def _codes(self, pattern):
        pairs = (each.split(self.words.in_, 1) for each in self._listed(pattern))
        return {name: codes for codes, names in pairs for name in names.split(", ")}

    def _rows(self, lines, n_points):
        figures = re.compile(rf"(.*?)((?: +[+-]?\d+){{{n_points}}}) +([<>]?\d+)%(?: .*%)?")
        text, subject = "", None
        for line in lines:
            found = figures.fullmatch(line)
            part = found[1] if found else line
            text = f"{text} {part.strip()}" if text else part.rstrip()
            if found:
                conditions = self._conditions(text, subject)
                subject = conditions[0][0] if conditions else None
                yield conditions, list(map(int, found[2].split())), found[3]
                text = ""

    def _conditions(self, text, subject):
        if text == self.words.start:
            return []
        if text.startswith(" "):
            return [(subject, text.strip())]
        named = re.compile(rf"({self.names})(?: \(.*?\))?(?:{self.words.is_}|: |  +)(.*)")
        parts = split(text[1:-1], rf"\){self.words.and_}\(") if text[0] == "(" else [text]
        return [named.fullmatch(part).groups() for part in parts]

    def _options(self, text):
        """A range keeps its two ends together."""
        return split(text, rf", (?!(?:{'|'.join(self.words.sides)}) [-\d])|{self.words.or_}")

    def _meets(self, option, value):
        """Whether a number is in a range, or is the number that is written."""
        if ends := re.findall(rf"({'|'.join(self.words.sides)}) ({NUMBER})", option):
            return all(self.words.sides[side](number(value), number(x)) for side, x in ends)
        return bool(re.fullmatch(NUMBER, option)) and number(option) == number(value)

    def _is_in(self, codes, name, value):
        options = self._options(codes[name]) if name in codes else ()
        if isinstance(value, str):
            return value in map(unquoted, options)
        return any(self._meets(option, value) for option in options)

    def _read(self, name, value):
        """What sort of value it is, and the value."""
        if value is None or value != value or self._is_in(self.as_missing, name, value):
            return "missing", None
        if not isinstance(value, str):
            return "code" if self._is_in(self.special, name, value) else "number", value
        words = self.words
        own = {o for other, text in self.asked if other == name for o in self._options(text)}
        ours = {words.missing, words.unlisted, words.pooled}
        if value in map(unquoted, own - ours):
            return "level", value
        return "pooled" if words.pooled in own else "unlisted", value

    def _times(self, name, text, sort, value):
        words = self.words
        if slope := re.match(words.slope, text):
            if sort == "code" or (sort == "missing" and name not in self.filled):
                return 0
            step, low, most = (number(x or y) for x, y in zip(slope.groups(), "101", strict=True))
            value = number(self.filled[name] if sort == "missing" else value)
            return min(max((value - low) // step, 0), most)
        if text.startswith(words.rest):
            alone = (own[0] for own, _, _ in self.rows if len(own) == 1 and own[0][0] == name)
            others = (x for _, x in alone if x != text and not re.match(words.slope, x))
            return not any(self._times(name, other, sort, value) for other in others)
        if text.startswith(words.code):
            codes = self._options(text.replace(words.code, ""))
            return (sort == "missing" and words.missing in codes) or (
                sort == "code" and any(self._meets(code, value) for code in codes)
            )
        options = self._options(text)
        if sort == "missing":
            return words.missing in options or words.blank in options
        if sort == "number":
            return any(self._meets(option, value) for option in options)
        if sort == "level":
            return value in (
                unquoted(o) for o in options if o not in (words.missing, words.unlisted)
            )
        return sort != "code" and getattr(words, sort) in options

    def applies(self, case):
        """How often the case gets each row's points."""
        read = {name: self._read(name, case.get(name)) for name, _ in self.asked}
        counts = []
        for conditions, _, _ in self.rows:
            counts.append(1)
            for name, text in conditions:
                counts[-1] *= int(self._times(name, text, *read[name]))
        return counts

    def _added_below(self, case):
        """The points that the notes give the case."""
        entry = re.compile(rf"({self.names})(?: \((.*)\))? (\S+)")
        found = []
        for for_unlisted, each in re.findall(self.words.gaps, self.notes):
            for name, _, points in (entry.fullmatch(x).groups() for x in each.split("; ")):
                sort = self._read(name, case.get(name))[0]
                if sort == "missing" or (for_unlisted and sort == "unlisted"):
                    found.append(points)
        for each in self._listed(self.words.coded):
            name, codes, points = entry.fullmatch(each).groups()
            sort, value = self._read(name, case.get(name))
            if sort == "code" and self._is_in({name: codes}, name, value):
                found.append(points)
        return [list(map(int, points.split("/"))) for points in found]

    def totals(self, case):
        pairs = zip(self.applies(case), self.rows, strict=True)
        earned = [*([n * p for p in row[1]] for n, row in pairs), *self._added_below(case)]
        return [sum(column) for column in zip(*earned, strict=True)]

    def answer(self, case):
        totals = self.totals(case)
        if not self.turn:
            return unquoted(self.classes[totals.index(max(totals))])
        least, good, most, bad = self.turn.groups()
        assert int(most) == int(least) - 1
        return unquoted(good if totals[0] >= int(least) else bad)

    def chance_between(self, total):
        """The least and the most that the table of totals allows for the other class."""
        low, high = 0, 1
        for head, chance in self.chances.items():
            at, share = number(head.split(" ")[0]), float(re.search(r"[\d.]+", chance)[0]) / 100
            low = max(low, share) if at >= total else low
            high = min(high, share) if at <= total else high
        first, *_, last = self.chances
        assert total >= number(first.split(" ")[0]) or first.endswith(self.words.or_less)
        assert total <= number(last.split(" ")[0]) or last.endswith(self.words.or_more)
        return low, high

    def probabilities(self, case, classes):
        totals = self.totals(case)
        if self.scale:
            points, good, odds, _ = self.scale.groups()
            odds = float(number(odds)) * 2 ** float((totals[0] - number(points)) / self.double)
            return [(odds if str(label) == unquoted(good) else 1) / (odds + 1) for label in classes]
        weights = [2 ** float((total - max(totals)) / self.double) for total in totals]
        return [weight / sum(weights) for weight in weights]
