"""Evidence and interventions, as they are typed."""

from contextlib import suppress
from typing import Any

import click

from bayeswood.api.networks.network import Network, answers_of
from bayeswood.base.messages import BayeswoodError

evidence_flag = click.option(
    "--evidence",
    "-e",
    multiple=True,
    metavar="NODE=VALUE",
    help="What is known: a value, some states (a,b) or likelihoods (a:0.8,b:0.1). May be repeated.",
)


def typed_values(texts: tuple[str, ...], net: Network, flag: str = "--evidence") -> dict[str, Any]:
    """A node's name and its state may each hold an equals sign, as in CO2=>=7.5."""
    known: dict[str, Any] = {}
    for text in texts:
        splits = [(text[:at].strip(), text[at + 1 :]) for at, c in enumerate(text) if c == "="]
        if not splits:
            raise BayeswoodError(
                "{flag} takes NODE=VALUE, as in {flag} fever=high, not {text!r}.",
                flag=flag,
                text=text,
            )
        name, typed = next((each for each in splits if each[0] in net.nodes), splits[0])
        value = typed if typed in net.states.get(name, ()) else _meaning(net, name, typed.strip())
        if known.setdefault(name, value) != value:
            raise BayeswoodError(
                "{flag} gives {name!r} two values. Keep one.", flag=flag, name=name
            )
    return known


def _meaning(net: Network, node: str, text: str) -> Any:
    """One value if the text can be that; otherwise its parts, between bars or else commas."""

    def is_value(part: str) -> bool:
        with suppress(BayeswoodError):
            answers_of(net).found({node: part})
            return True
        return False

    if not net.states.get(node) or is_value(text):
        return text
    parts = [part.strip() for part in text.split("|" if "|" in text else ",")]
    if not all(":" in part and not is_value(part) for part in parts):
        return parts if len(parts) > 1 else text
    likelihoods: dict[str, Any] = {}
    for state, _, number in (part.rpartition(":") for part in parts):
        if state.strip() in likelihoods:
            raise BayeswoodError(
                "State {state!r} of {node!r} has two likelihoods. Keep one.", state=state, node=node
            )
        likelihoods[state.strip()] = number  # left as text, the library says what is wrong with it
        with suppress(ValueError):
            likelihoods[state.strip()] = float(number.replace(",", "."))
    return likelihoods
