"""Names of columns that a database can hold and can tell apart."""

import re
from collections.abc import Sequence

from bayeswood.base.messages import warn
from bayeswood.base.phrases import Message, first_few

MYSQL_UNFIT = "[\U00010000-\U0010ffff]|\\s\\Z"
_NAMED = 5


def cut(name: str, most_bytes: int | None) -> str:
    """As much of the name as fits."""
    return name.encode(errors="replace")[:most_bytes].decode(errors="ignore")


def fitting_names(
    names: Sequence[str], engine: str, most_bytes: int | None, ignores_case: bool, unfit: str = ""
) -> list[str]:
    """The names, with a warning if some had to change. `unfit` matches what one cannot have."""
    key = str.lower if ignores_case else str
    mended = [re.sub(unfit, "_", name) if unfit else name for name in names]
    whole = {key(n) for n, m in zip(names, mended, strict=True) if n == cut(m, most_bytes)}
    fitting, taken = list[str](), set[str]()
    for given, name in zip(names, mended, strict=True):
        new, number = name, 0
        while (
            new != cut(new, most_bytes) or key(new) in taken or (new != given and key(new) in whole)
        ):
            number = number + 1 if number else 1 + (name == cut(name, most_bytes))
            new = cut(name, most_bytes and most_bytes - len(f"_{number}")) + f"_{number}"
        fitting.append(new)
        taken.add(key(new))
    if changes := [
        Message("{name!r} is {fitting!r}", name=a, fitting=b)
        for a, b in zip(names, fitting, strict=True)
        if a != b
    ]:
        warn(
            "{engine} cannot hold some names of columns, or tell them apart, so {changes}.",
            engine=engine,
            changes=first_few(changes, _NAMED),
        )
    return fitting
