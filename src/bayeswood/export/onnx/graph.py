"""An ONNX graph as it is built, and the part of it that reads raw values."""

import math
import unicodedata
from functools import reduce
from itertools import count
from typing import Any

import numpy as np

from bayeswood.base.extras import importing_extra
from bayeswood.base.messages import BayeswoodError
from bayeswood.cells.values import folded
from bayeswood.export import formulas
from bayeswood.export.attributes import Attribute
from bayeswood.schema.kinds import DATE, TIME_OF_DAY

with importing_extra("onnx"):
    from onnx import TensorProto, helper, numpy_helper

OUTPUT = "probabilities"
_ML = "ai.onnx.ml"
_OPSETS = {"": 20, _ML: 4}  # the first with patterns, and with doubles as keys
_IR_VERSION = 9
_LETTERS_PER_PATTERN = 4_000  # RE2 refuses a pattern that needs much memory
_OPERATORS = {
    **{"+": "Add", "sum": "Add", "-": "Sub", "*": "Mul", "/": "Div", "if": "Where"},
    **{"min": "Min", "max": "Max", "abs": "Abs", "floor": "Floor", "rint": "Round"},
    **{"exp": "Exp", "ln": "Log", "and": "And", "or": "Or", "not": "Not", "equal": "Equal"},
    **{"lessThan": "Less", "lessOrEqual": "LessOrEqual", "isMissing": "IsNaN"},
    **{"greaterThan": "Greater", "greaterOrEqual": "GreaterOrEqual"},
}


def integers(values: Any) -> Any:
    return np.array(values, np.int64)


def _text(value: str) -> Any:
    return np.array(value, object)


class OnnxGraph:
    """A `formulas.Calculator`. A tensor is its name; any other argument becomes a constant.

    `values` has a tensor of shape (rows, 1) for each attribute: its code as an integer, or its
    number with NaN for missing.
    """

    def __init__(self, attributes: list[Attribute]) -> None:
        taken = {attribute.column.name for attribute in attributes}
        self._names = (name for n in count() if (name := f"bw{n}") not in taken)
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._scalars: dict[str, str] = {}
        self._inputs: list[Any] = []
        self._readable: list[str] = []
        self.values = [self._read(attribute) for attribute in attributes]

    def __call__(self, function: str, *arguments: Any) -> str:
        operator = _OPERATORS[function]
        if function in ("sum", "*", "and", "or", "max"):
            return reduce(lambda left, right: self.node(operator, left, right), arguments)
        return self.node(operator, *arguments)

    def kept(self, expression: str) -> str:
        return expression

    def node(self, operator: str, *arguments: Any, n_outputs: int = 1, **attributes: Any) -> str:
        """The first output of a new node."""
        outputs = [next(self._names) for _ in range(n_outputs)]
        inputs = list(map(self._tensor, arguments))
        self._nodes.append(helper.make_node(operator, inputs, outputs, **attributes))
        return outputs[0]

    def as_double(self, tensor: str) -> str:
        return self.node("Cast", tensor, to=TensorProto.DOUBLE)

    def as_integer(self, tensor: str) -> str:
        return self.node("Cast", tensor, to=TensorProto.INT64)

    def across(self, reduction: str, tensor: str) -> str:
        """Each row's Sum or Max, of shape (rows, 1)."""
        return self.node(f"Reduce{reduction}", tensor, integers([1]))

    def finished(self, probabilities: str, title: str, n_classes: int, **metadata: str) -> bytes:
        """The model's file. A row with a date or time that cannot be read gets NaN."""
        if self._readable:
            probabilities = self("if", self("and", *self._readable), probabilities, math.nan)
        shape = ["rows" if self._inputs else 1, n_classes]
        if self._inputs:  # a model that reads none of its inputs still answers each row
            rows = self.node("Shape", self._inputs[0].name)
            probabilities = self.node("Expand", probabilities, rows)
        nodes = [*self._nodes, helper.make_node("Identity", [probabilities], [OUTPUT])]
        output = helper.make_tensor_value_info(OUTPUT, TensorProto.DOUBLE, shape)
        model = helper.make_model(
            helper.make_graph(nodes, "bayeswood", self._inputs, [output], self._constants),
            opset_imports=[helper.make_opsetid(*each) for each in _OPSETS.items()],
            ir_version=_IR_VERSION,
            producer_name="bayeswood",
            doc_string=title,
        )
        helper.set_model_props(model, metadata)
        return model.SerializeToString()

    def _tensor(self, argument: Any) -> str:
        if isinstance(argument, str):
            return argument
        array = argument if isinstance(argument, np.ndarray) else np.array(argument, np.float64)
        name = next(self._names)
        if array.size == 1:
            key = repr((array.dtype.str, array.tolist()))
            if (earlier := self._scalars.setdefault(key, name)) != name:
                return earlier
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def _read(self, attribute: Attribute) -> str:
        column, value = attribute.column, attribute.column.name
        if value in ("", OUTPUT) or "\0" in value:
            raise BayeswoodError(
                "An input of an ONNX model cannot have the name {value!r}. Rename that column and "
                "fit again.",
                value=value,
            )
        kind = TensorProto.STRING if formulas.takes_text(column) else TensorProto.DOUBLE
        self._inputs.append(helper.make_tensor_value_info(value, kind, ["rows", 1]))
        if attribute.kind == "levels":
            return self._level(attribute)
        if formulas.takes_text(column):
            value = self._moment(attribute)
        for low, high in attribute.missing_ranges:
            value = self("if", formulas.within(self, value, low, high), math.nan, value)
        if attribute.kind == "number":
            return value
        is_above = self("greaterThan", value, column.edges.tolist() or [math.inf])
        code = self.across("Sum", self.as_integer(is_above))
        for number, special in attribute.numbers.items():
            code = self("if", self("equal", value, number), integers(special), code)
        return self("if", self("isMissing", value), integers(column.size), code)

    def _level(self, attribute: Attribute) -> str:
        """Each way of finding the level overrules those before it."""
        formulas.check_levels(attribute, "ONNX")
        column, text = attribute.column, attribute.column.name
        found = []
        if attribute.numbers:
            is_number = self._matches(text, formulas.NUMBER_PATTERN)
            # ONNX splits only at spaces, so a number among other blanks cannot be read.
            is_bare = self._matches(text, " *[!-~]+ *")
            self._readable.append(self("or", is_bare, self.node("Not", is_number)))
            is_number = self("and", is_number, is_bare)
            number = self.as_double(self._piece(self("if", is_number, text, _text("0")), ""))
            number = self("if", is_number, number, math.nan)
            for truth in sorted(attribute.numbers.keys() & {0, 1}):
                is_truth = self._matches(text, formulas.truth_pattern(truth))
                number = self("if", is_truth, truth, number)
            found.append(self._encoded(number, attribute.numbers, np.float64))
        if column.fold:
            found += [self._folded(text, batch) for batch in _folded_batches(attribute)]
        if attribute.texts:
            found.append(self._encoded(text, attribute.texts, object))
        other = column.size - 1 if column.pooled else column.size
        code = self.node("Expand", integers(other), self.node("Shape", text))
        for each in found:
            code = self("if", self("lessThan", each, integers(0)), code, each)
        return code

    def _encoded(self, tensor: str, codes: dict[Any, int], key_type: type) -> str:
        return self.node(
            "LabelEncoder",
            tensor,
            domain=_ML,
            keys_tensor=numpy_helper.from_array(np.array(list(codes), key_type)),
            values_tensor=numpy_helper.from_array(integers(list(codes.values()))),
            default_tensor=numpy_helper.from_array(integers([-1])),
        )

    def _folded(self, text: str, codes: dict[str, int]) -> str:
        """The code of a text in any letter case and with outer spaces, or -1.

        ONNX's own change of case needs a locale that many machines lack. So patterns ask, one
        for each binary digit of the code plus 1.
        """
        digits: list[Any] = [integers(-1)]
        for bit in (1 << n for n in range((max(codes.values()) + 1).bit_length())):
            if texts := [each for each, code in codes.items() if (code + 1) & bit]:
                forms = (unicodedata.normalize(f, each) for each in texts for f in ("NFC", "NFD"))
                words = formulas.any_of(dict.fromkeys(forms)).replace(r"\x{20}", r"[ \x{a0}]")
                is_set = self._matches(text, f"(?i){formulas.SPACES}{words}{formulas.SPACES}")
                digits.append(self("if", is_set, integers(bit), integers(0)))
        return self("sum", *digits)

    def _moment(self, attribute: Attribute) -> str:
        column = attribute.column
        pattern, example = formulas.moment_pattern(column)
        is_missing = self._matches(column.name, formulas.missing_pattern(attribute))
        is_valid = self._matches(column.name, pattern)
        self._readable.append(self("or", is_missing, is_valid))
        text = self._piece(self("if", is_valid, column.name, _text(example)), "")
        ends, separator = {DATE: ("T", "-"), TIME_OF_DAY: (".Z+-", ":")}[column.quantity]
        for end in ends:
            text = self._piece(text, end)
        if column.kind is not DATE:
            text = self.node("StringConcat", text, _text(":0"))
        parts = [self.as_double(self._piece(text, separator, n)) for n in range(3)]
        return self("if", is_missing, math.nan, formulas.moment(self, column, parts))

    def _matches(self, text: str, pattern: str) -> str:
        return self.node("RegexFullMatch", text, pattern=pattern)

    def _piece(self, text: str, delimiter: str, place: int = 0) -> str:
        """The empty delimiter stands for white space."""
        pieces = self.node("StringSplit", text, n_outputs=2, delimiter=delimiter or None)
        piece = self.node("Slice", pieces, *(integers([n]) for n in (place, place + 1, 2)))
        return self.node("Reshape", piece, integers([-1, 1]))


def _folded_batches(attribute: Attribute) -> list[dict[str, int]]:
    batches: dict[int, dict[str, int]] = {}
    n_letters = 0
    for text, code in attribute.texts.items():
        if text == folded(text):
            n_letters += len(text) + 1
            batches.setdefault(n_letters // _LETTERS_PER_PATTERN, {})[text] = code
    return list(batches.values())
