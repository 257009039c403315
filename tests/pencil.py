"""Scores a case from a card's printed text, as a person would. It imports nothing of bayeswood."""

import json
import re
from datetime import date
from fractions import Fraction

NUMBER = r"\d{4}-\d\d-\d\d|-?\d+(?:,\d{3})*(?:\.\d+)?"
QUOTED = r'"(?:[^"\\]|\\.)*"'
SIDES = {
    "over": Fraction.__gt__,
    "after": Fraction.__gt__,
    "from": Fraction.__ge__,
    "up to": Fraction.__le__,
    "under": Fraction.__lt__,
    "before": Fraction.__lt__,
}


def number(value):
    """Exactly the number that is written. A date is its count of days."""
    text = str(value)
    if re.match(r"\d{4}-\d\d-\d\d", text):
        return Fraction(date.fromisoformat(text[:10]).toordinal())
    return Fraction(text.replace(",", ""))


def split(text, separator):
    """At each separator that is outside quotation marks."""
    hidden = re.sub(QUOTED, lambda match: "_" * len(match[0]), text)
    ends = [0, *(end for match in re.finditer(separator, hidden) for end in match.span()), None]
    return [text[start:end] for start, end in zip(ends[::2], ends[1::2], strict=True)]


class Pencil:
    """`names` are the columns of a case. `rows` has (conditions, points, share) for each row."""

    def __init__(self, page, names):
        self.names = sorted(names, key=len, reverse=True)
        _, heading, table, notes, *_ = page.split("\n\n")
        heading, notes = heading.replace("\n", " "), notes.replace("\n", " ")
        lines = table.splitlines()[1:]
        self.scale = re.search(r"At (\S+) points the odds of .* = (.*) are (\S+) to 1", heading)
        self.double = number(re.search(r"(?:every|a lead of) ([\d.,]+) ", heading)[1])
        self.rows = list(self._rows(lines, 1 if self.scale else self._n_classes(lines[0])))
        filled = re.search(r"count a missing value as: (.*?)\.(?: A special|$)", notes)
        self.filled = dict(pair.split(" = ") for pair in filled[1].split("; ")) if filled else {}
        self.asked = [pair for conditions, _, _ in self.rows for pair in conditions]

    @staticmethod
    def _n_classes(start):
        return len(re.match(r"Start with((?: +-?\d+)+) +100%", start)[1].split())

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
        if text == "Start with":
            return []
        if text.startswith(" "):
            return [(subject, text.strip())]
        names = "|".join(map(re.escape, self.names))
        named = re.compile(rf"({names})(?: \(.*?\))?(?: is |: |  +)(.*)")
        parts = split(text, rf" and (?=(?:{names})(?: \(.*?\))? is )")
        return [named.fullmatch(part).groups() for part in parts]

    def _times(self, name, text, value):
        own = [asked for other, asked in self.asked if other == name]
        is_missing = value is None or value != value
        if not is_missing and any(
            asked.startswith("special code") and number(asked[13:]) == number(value)
            for asked in own
        ):
            return text.startswith("special code") and number(text[13:]) == number(value)
        if text.startswith("each full"):
            if is_missing and name not in self.filled:
                return 0
            step, low, high = map(number, re.findall(NUMBER, text))
            value = number(self.filled[name] if is_missing else value)
            return (min(max(value, low), high) - low) // step
        ends = re.findall(rf"({'|'.join(SIDES)}) ({NUMBER})", text)
        if ends and not is_missing and not isinstance(value, str):
            return all(SIDES[s](number(value), number(x)) for s, x in ends)
        if is_missing:
            return text.endswith(("missing", "missing or unlisted"))
        listed = {level for asked in own for level in self._levels(asked)}
        unlisted = str(value) not in listed and text.endswith("missing or unlisted")
        return unlisted or str(value) in self._levels(text)

    @staticmethod
    def _levels(text):
        parts = split(re.sub("(missing or unlisted|missing)$", "", text), ", | or ")
        return [json.loads(part) if part.startswith('"') else part for part in parts]

    def applies(self, case):
        """How often the case gets each row's points."""
        counts = []
        for conditions, _, _ in self.rows:
            counts.append(1)
            for name, text in conditions:
                counts[-1] *= int(self._times(name, text, case.get(name)))
        return counts

    def totals(self, case):
        pairs = zip(self.applies(case), self.rows, strict=True)
        return [
            sum(column)
            for column in zip(*([n * p for p in row[1]] for n, row in pairs), strict=True)
        ]

    def probabilities(self, case, classes):
        totals = self.totals(case)
        if self.scale:
            points, good, odds = self.scale.groups()
            odds = float(number(odds)) * 2 ** float((totals[0] - number(points)) / self.double)
            return [(odds if str(label) == good else 1) / (odds + 1) for label in classes]
        weights = [2 ** float((total - max(totals)) / self.double) for total in totals]
        return [weight / sum(weights) for weight in weights]
