"""The layout of a card's workbook, which its writer and its reader share."""

import base64
import unicodedata
import zlib
from collections.abc import Iterable
from typing import Any

from bayeswood.base.options import as_dict, to_text
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.saving import file
from bayeswood.schema.columns import Column
from bayeswood.schema.kinds import DATE, Kind

LINES, SCORE, ABOUT, LEVELS, WORKING, MODEL = "Lines Score About Levels Working Model".split()  # noqa: SIM905
START = "(start)"
ENDS = {"over": "above", "from": "at_least", "up to": "up_to", "under": "below"}
STEP, FILL, SPECIAL = "each full", "missing counts as", "special code"
CONDITION = ("levels", *ENDS, STEP, FILL, SPECIAL, "missing")
NO = ("", "no", "n", "0", "false", "falso")
YES = ("yes", "y", "x", "1", "true", "si", "s", "verdadero", "locked", "lock", "✓", "✔")
_ORIGINS: dict[Kind, int] = {DATE: 25_569}  # Excel's serial number of 1970-01-01
MOST_LINES = 200
_CELL_LETTERS = 30_000  # a cell holds 32,767
_LONGEST_NAME = 200
_MOST_MODEL_BYTES = 200_000_000


def origin_of(kind: Kind) -> int:
    """What a cell holds for the number 0 of a kind."""
    return _ORIGINS.get(kind, 0)


def key(text: str) -> str:
    """What is left of a name without its letter case and its spare spaces."""
    return " ".join(unicodedata.normalize("NFC", text).split()).casefold()


def sheet_names(texts: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """The texts as a cell can hold them. No two have the same `key`."""
    names: list[str] = []
    used = set(taken)
    for text in texts:
        shown = "".join(letter if letter.isprintable() else " " for letter in text)
        name = plain = " ".join(shown[:_LONGEST_NAME].split()) or "(blank)"
        number = len(names)
        while key(name) in used:
            name = f"{plain} ({(number := number + 1)})"
        used.add(key(name))
        names.append(name)
    return names


def attribute_names(names: Iterable[str]) -> dict[str, str]:
    """What the workbook calls each attribute."""
    names = list(dict.fromkeys(names))
    return dict(zip(names, sheet_names(names, [START]), strict=True))


def level_names(column: Column) -> list[str]:
    """What the workbook calls each level. A semicolon parts them, so none has one."""
    return sheet_names(label.replace(";", ",") for label in column.labels)


def points_headings(card: FactorModel) -> dict[int, str]:
    """The heading of each column of points, by the code of its class."""
    assert card.scale is not None
    if card.scale.good is not None:
        return {card.scale.good: "points"}
    return dict(enumerate(f"points: {name}" for name in level_names(card.schema.class_column)))


def settings_of(fitted: file.Fitted) -> dict[str, str]:
    """How the card was fitted, as text."""
    roles = {name: value for name, value in as_dict(fitted.roles).items() if value}
    values: dict[str, Any] = {"target": fitted.predictor.schema.target, "method": fitted.method}
    values |= fitted.plain_options | {"seed": fitted.seed} | roles
    return {name: to_text(v)[:_CELL_LETTERS] for name, v in values.items()}


def packed(fitted: file.Fitted) -> list[str]:
    """The model file as cells of letters and digits, which no spreadsheet program alters."""
    text = base64.b64encode(zlib.compress(file.dumps(fitted))).decode()
    return [f"m{text[at : at + _CELL_LETTERS]}" for at in range(0, len(text), _CELL_LETTERS)]


def unpacked(cells: Iterable[str]) -> file.Fitted:
    """The reverse of `packed`. Damage is a ValueError or a zlib.error."""
    content = base64.b64decode("".join(cell[1:] for cell in cells))
    return file.loads(zlib.decompressobj().decompress(content, _MOST_MODEL_BYTES))
