"""Names that stand under headings, as `pulse` does under both `before` and `after`."""

from collections import Counter
from collections.abc import Container
from itertools import accumulate, zip_longest

from bayeswood.cells.values import folded


def with_headings(above: list[str], names: list[str], known: Container[str]) -> list[str] | None:
    """The names, of which each that repeats takes its heading; None if that would not help.

    A heading reaches to the next one. `known` has a model's names, folded; they decide first.
    """
    if any(map(str.strip, above[len(names) :])):
        return None
    pairs = [(a.strip(), b.strip()) for a, b in zip_longest(above, names, fillvalue="")]
    headings = accumulate((own for own, _ in pairs), _latest)
    uses, found, is_needed = Counter(name for _, name in pairs), [], False
    for heading, (own, name) in zip(headings, pairs[: len(names)], strict=False):
        whole = f"{heading} {name}".strip()
        if not name or name.startswith("Unnamed: "):  # as pandas writes a blank
            found.append(own)
        elif whole != name and (folded(whole) in known or uses[name] > 1):
            if folded(f"{name}_2") in known:  # the model numbered them
                return None
            found.append(whole)
            is_needed = True
        else:
            found.append(name)
    named = list(filter(None, found))
    return found if is_needed and len(set(named)) == len(named) else None


def _latest(last: str, own: str) -> str:
    return own or last
