"""PMML's expressions and derived fields, and the fields that read raw values."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any
from xml.etree.ElementTree import Element

from bayeswood.export import formulas
from bayeswood.export.attributes import Attribute, for_ascii_folding
from bayeswood.schema.kinds import DATE, TIME_OF_DAY

# They take apart a text that `formulas.moment_pattern` has passed.
_DATE_PARTS = r"^\s*([0-9]+)-([0-9]+)-([0-9]+)(?s:.*)$"
_TIME_PARTS = r"^\s*([0-9]+):([0-9]+):?([0-9]*)(?s:.*)$"


def spelt(value: Any) -> str:
    """Evaluators differ on how infinity is spelt, but all read a number past the largest as it."""
    if isinstance(value, float):
        return repr(float(value)).replace("inf", "1e999")
    return str(value)


def element(tag: str, /, *children: Element, **attributes: Any) -> Element:
    """With the attributes that are not None."""
    made = Element(tag, {k: spelt(v) for k, v in attributes.items() if v is not None})
    made.extend(children)
    return made


def _expression(argument: Any) -> Element:
    if isinstance(argument, Element):
        return argument
    is_text = isinstance(argument, str)
    constant = element("Constant", dataType="string" if is_text else "double")
    constant.text = argument if is_text else spelt(float(argument))
    return constant


class Fields:
    """A `formulas.Calculator`, which collects the `derived` fields.

    `values` refers to a field for each attribute: its code, which is never missing, or its number.
    `readable` has a condition for each date or time, that its text is one or is missing.
    """

    def __init__(self, attributes: list[Attribute], outputs: Iterable[str]) -> None:
        self._taken = {*(attribute.column.name for attribute in attributes), *outputs}
        self.derived: list[Element] = []
        self.readable: list[Element] = []
        self.values = [self._read(attribute) for attribute in attributes]

    def __call__(self, function: str, *arguments: Any) -> Element:
        if len(arguments) == 1 and function in ("sum", "product", "max", "and", "or"):
            return _expression(arguments[0])
        return element("Apply", *map(_expression, arguments), function=function)

    def new_name(self, wanted: str) -> str:
        """A name that no other field has."""
        while wanted in self._taken:
            wanted += "_"
        self._taken.add(wanted)
        return wanted

    def kept(
        self, expression: Any, name: str = "", kind: str = "double", words: str | None = None
    ) -> Element:
        """A reference to a new derived field, which `words` describe."""
        name = self.new_name(name or f"step {len(self.derived) + 1}")
        optype = "categorical" if kind == "string" else "continuous"
        field = element("DerivedField", name=name, displayName=words, optype=optype, dataType=kind)
        field.append(_expression(expression))
        self.derived.append(field)
        return element("FieldRef", field=name)

    def mapped(self, number: Element, answers: Mapping[Any, Any], kind: str = "double") -> Element:
        """A look-up of a field's number. It is missing for a number that is not listed."""
        points = (
            element(
                "DiscretizeBin",
                element("Interval", closure="closedClosed", leftMargin=x, rightMargin=x),
                binValue=answer,
            )
            for x, answer in sorted(answers.items())
        )
        return element("Discretize", *points, field=number.get("field"), dataType=kind)

    def binned(self, value: Element, edges: Sequence[float], closure: str, missing: int) -> Element:
        """The number of the bin that a value is in. The `edges` rise, and some may be equal."""
        ends = zip([None, *edges], [*edges, None], strict=True)
        bins = [
            element(
                "DiscretizeBin",
                element("Interval", closure=closure, leftMargin=low, rightMargin=high),
                binValue=n,
            )
            for n, (low, high) in enumerate(ends)
            if low != high
        ]
        if not bins:
            return self("if", self("isMissing", value), missing, 0)
        name = value.get("field")
        return element("Discretize", *bins, field=name, mapMissingTo=missing, dataType="double")

    def _read(self, attribute: Attribute) -> Element:
        column, name = attribute.column, attribute.column.name
        value = element("FieldRef", field=name)
        if attribute.kind == "levels":
            return self._level(attribute, value)
        if formulas.takes_text(column):
            value = self._moment(attribute, value)
        if ranges := attribute.missing_ranges:
            is_code = self("or", *(formulas.within(self, value, *each) for each in ranges))
            is_known = self("if", self("isMissing", value), 0, self("if", is_code, 0, 1))
            value = self.kept(self("if", self("equal", is_known, 1), value), f"{name} (known)")
        if attribute.kind == "number":
            return value
        code = self.binned(value, column.edges.tolist(), "openClosed", column.size)
        if attribute.numbers:
            code = self._of_number(value, attribute.numbers, code)
        return self.kept(code, f"{name} (bin)")

    def _of_number(self, number: Element, codes: Mapping[float, int], other: Element) -> Element:
        found = self.kept(self.mapped(number, codes))
        return self("if", self("isMissing", found), other, found)

    def _matches(self, text: Element, pattern: str) -> Element:
        known = self("if", self("isMissing", text), "?", text)  # an empty constant is missing
        return self("matches", known, rf"\A(?:{pattern})\z")

    def _trimmed(self, text: Element) -> Element:
        """Without outer white space, and with a hard space as a plain one."""
        space = formulas.SPACE
        plain = self("replace", text, rf"\A{space}+|{space}+\z|\x{{a0}}", " ")
        return self("trimBlanks", plain)

    def _level(self, attribute: Attribute, text: Element) -> Element:
        """Each way of finding the level overrules those before it."""
        formulas.check_levels(attribute, "PMML")
        column, code = attribute.column, _expression(attribute.column.size)
        if column.pooled:
            code = self("if", self("isMissing", text), column.size, column.size - 1)
        if column.tick_box:
            code = self("if", self("isMissing", text), attribute.texts[""], code)
        if attribute.numbers:
            is_number = self._matches(text, formulas.NUMBER_PATTERN)
            digits = self("if", is_number, self._trimmed(text))
            for truth in sorted(attribute.numbers.keys() & {0, 1}):
                is_truth = self._matches(text, formulas.truth_pattern(truth))
                digits = self("if", is_truth, f"{truth:.0f}", digits)
            code = self._of_number(self._as_number(digits), attribute.numbers, code)
        keys = [text] if attribute.texts else []
        if keys and column.fold:
            lower = self("lowercase", self._trimmed(text))
            # JPMML's functions of text refuse a missing value.
            keys.insert(0, self.kept(self("if", self("isNotMissing", text), lower), kind="string"))
        for key in keys:
            found = self.kept(self("sum", *self._indicators(key, attribute)))
            code = self("if", self("equal", found, 0), code, self("-", found, 1))
        return self.kept(code, f"{column.name} (level)")

    def _indicators(self, text: Element, attribute: Attribute) -> Iterator[Element]:
        """For each spelling of a level: its code plus 1 if the text is that, or else 0.

        Users' text goes only in XML attributes, as PMML4S cuts a table's cell short at `<` or `&`.
        """
        for spelling, code in for_ascii_folding(attribute).texts.items():
            is_it = element("NormDiscrete", field=text.get("field"), value=spelling, mapMissingTo=0)
            yield self("*", is_it, code + 1)

    def _as_number(self, digits: Element) -> Element:
        """A field of doubles converts the text that it is given."""
        return self.kept(self.kept(digits, kind="string"))

    def _moment(self, attribute: Attribute, text: Element) -> Element:
        column = attribute.column
        pattern, example = formulas.moment_pattern(column)
        is_valid = self._matches(text, pattern)
        self.readable.append(
            self("or", is_valid, self._matches(text, formulas.missing_pattern(attribute)))
        )
        text = self.kept(self("if", is_valid, text, example), kind="string")
        split = {DATE: _DATE_PARTS, TIME_OF_DAY: _TIME_PARTS}[column.quantity]
        parts = [self._as_number(self("replace", text, split, f"0${n}")) for n in (1, 2, 3)]
        number = self("if", is_valid, formulas.moment(self, column, parts))
        return self.kept(number, f"{column.name} (days)")
