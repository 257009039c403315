"""Text as data. A phrase is its English string, and remembers what it was made of.

So a program can treat it as text, and a `Language` can say it again in other words. Any plain
string is the user's, and is never translated. Adding phrases together gives a plain string, so
they are put together by a `Message` or by `joined`.
"""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from string import Formatter
from typing import Any, Protocol, Self

# For a front that lacks some options: what its users type in their place, or None if they have it.
SUBSTITUTES: ContextVar[Callable[[str, Any], str | None]] = ContextVar(
    "substitutes", default=lambda option, value: None
)
_FORMATTER = Formatter()


class Wording(Protocol):
    """What a phrase needs of a `Language`."""

    thousands: str
    typeset: bool

    def translation(self, template: str, sense: str = "") -> str: ...
    def noun(self, one: str, many: str, number: float) -> str: ...
    def text(self, text: str) -> str: ...


class Phrase(str):
    def parts(self, wording: Wording) -> Iterable[str]:
        """What it is made of in a language: plain strings, and other phrases."""
        raise NotImplementedError

    def __reduce__(self) -> tuple[Any, ...]:
        return str.__new__, (type(self), str(self)), self.__dict__


class Remedy(Phrase):
    """An option and a value to give it. This is Python's wording; each front has its own."""

    option: str
    value: Any
    of_method: bool

    def __new__(cls, option: str, value: Any = True, *, of_method: bool = False) -> Self:
        made = super().__new__(cls, SUBSTITUTES.get()(option, value) or f"{option}={value!r}")
        made.option, made.value, made.of_method = option, value, of_method
        return made


class Message(Phrase):
    """A `template` from the catalogue, with its `values`. Those that are a `Remedy` are its remedy.

    The template is written out in full where the message is made, so that it can be extracted.
    """

    template: str
    values: dict[str, Any]
    sense = ""

    def __new__(cls, template: str, /, **values: Any) -> Self:
        for name, value in values.items():
            if isinstance(value, BaseException):
                is_ours = value.args and isinstance(value.args[0], Phrase)
                values[name] = value.args[0] if is_ours else str(value)
        made = super().__new__(cls, template.format_map(values) if values else template)
        made.template, made.values = template, values
        return made

    def parts(self, wording: Wording) -> Iterator[str]:
        translation = wording.translation(self.template, self.sense)
        if not self.values:
            yield translation
            return
        for words, name, spec, conversion in _FORMATTER.parse(translation):
            yield words
            if name is None:
                continue
            value = self.values[name]
            if isinstance(value, Phrase) and not conversion:
                yield value
                continue
            value = wording.text(value) if isinstance(value, Phrase) else value
            text = format(_FORMATTER.convert_field(value, conversion), spec or "")
            yield text.replace(",", wording.thousands) if "," in (spec or "") else text


class _Joined(Phrase):
    pieces: list[str]

    def parts(self, wording: Wording) -> list[str]:
        return self.pieces


class _Counted(Phrase):
    number: float
    nouns: tuple[str, str]

    def parts(self, wording: Wording) -> list[str]:
        digits = f"{self.number:,}".replace(",", wording.thousands)
        return [f"{digits} {wording.noun(*self.nouns, self.number)}"]


class _Transformed(Phrase):
    text: str
    transform: Callable[[str], str]

    def parts(self, wording: Wording) -> list[str]:
        return [self.transform(wording.text(self.text))]


def in_sense(sense: str, word: str) -> Message:
    """A word that the catalogue also has in another sense, for which Spanish has another word."""
    made = Message(word)
    made.sense = sense
    return made


def joined(texts: Iterable[str], separator: str = "") -> Phrase:
    """`separator.join(texts)`, in which phrases stay phrases."""
    pieces = [piece for text in texts for piece in (separator, text)][1:]
    made = _Joined("".join(pieces))
    made.pieces = pieces
    return made


def sentences(*texts: str | None) -> Phrase:
    """Those that are not empty, with a space between them."""
    return joined(filter(None, texts), " ")


def transformed(text: str, transform: Callable[[str], str]) -> str:
    """`transform(text)`, which for a phrase is done again in each language."""
    if not isinstance(text, Phrase):
        return transform(text)
    made = _Transformed(transform(text))
    made.text, made.transform = text, transform
    return made


def capitalised(text: str) -> str:
    """A phrase with a capital first letter. The user's text stays as it is."""
    return transformed(text, _with_capital) if isinstance(text, Phrase) else text


def _with_capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def counted(number: float, one: str, many: str) -> Phrase:
    """`1 row`, `2,500 rows`."""
    made = _Counted(f"{number:,} {one if number == 1 else many}")
    made.number, made.nouns = number, (one, many)
    return made


def listed(values: Iterable[Any], most: int = 8) -> Phrase:
    """The values quoted, with a count in place of those past `most`."""
    items = list(values)
    shown = joined(
        (transformed(v, _quoted) if isinstance(v, str) else _quoted(v) for v in items[:most]), ", "
    )
    if len(items) <= most:
        return shown
    return Message("{some} and {n:,} more", some=shown, n=len(items) - most)


def _quoted(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= 80 else text[:77] + "..."


def listing(texts: Iterable[str], most: int = 12) -> Phrase:
    """`a, b and c`, with a count in place of those past `most`."""
    items = list(texts)
    if len(items) > most:
        return Message(
            "{some} and {n:,} more", some=joined(items[:most], ", "), n=len(items) - most
        )
    if len(items) < 2:
        return joined(items)
    return Message("{first} and {last}", first=joined(items[:-1], ", "), last=items[-1])


def first_few(texts: Iterable[str], most: int) -> Phrase:
    """`a; b; and 3 more`, for texts that may have commas of their own."""
    items = list(texts)
    shown = joined(items[:most], "; ")
    return (
        Message("{some}; and {n:,} more", some=shown, n=len(items) - most)
        if items[most:]
        else shown
    )


def alternatives(texts: Iterable[str]) -> Phrase:
    """`a, b or c`."""
    items = list(texts)
    if len(items) < 2:
        return joined(items)
    return Message("{first} or {last}", first=joined(items[:-1], ", "), last=items[-1])


def all_of(conditions: Iterable[str]) -> Phrase:
    """`a and b and c`."""
    return joined(conditions, Message(" and "))


def any_of(conditions: Iterable[str]) -> Phrase:
    """`a or b or c`."""
    return joined(conditions, Message(" or "))


def yes_or_no(is_so: bool) -> Message:
    return Message("yes") if is_so else Message("no")


def as_data(value: Any) -> Any:
    """A phrase as JSON can hold it, so that it can travel in a table's metadata."""
    if isinstance(value, Message):
        values = {name: as_data(each) for name, each in value.values.items()}
        return {"text": str(value), "template": value.template, "values": values}
    if isinstance(value, Remedy):
        return {
            "text": str(value),
            "option": value.option,
            "value": value.value,
            "of_method": value.of_method,
        }
    if isinstance(value, _Counted):
        return {"text": str(value), "number": value.number, "nouns": value.nouns}
    if isinstance(value, _Joined):
        return {"text": str(value), "pieces": list(map(as_data, value.pieces))}
    return value if type(value) in (int, float) else str(value)


def from_data(data: Any) -> Any:
    """The reverse of `as_data`."""
    if not isinstance(data, dict):
        return data
    kinds = {"template": Message, "option": Remedy, "nouns": _Counted, "pieces": _Joined}
    kind: Any = next((kinds[key] for key in data if key in kinds), _Joined)
    made = str.__new__(kind, data["text"])
    vars(made).update(data, pieces=list(map(from_data, data.get("pieces", ()))))
    vars(made)["values"] = {name: from_data(each) for name, each in data.get("values", {}).items()}
    return made
