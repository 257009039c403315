"""A suspicion about a column, and the words in which it is told."""

from typing import Any, NamedTuple

import numpy as np

from bayeswood.base.phrases import Message, Remedy, listed, sentences


class Finding(NamedTuple):
    """A suspicion about a column. A `serious` one is likely to spoil the model."""

    kind: str
    column: str
    details: dict[str, Any]
    serious: bool

    @property
    def text(self) -> Message:
        """The finding, with its remedy."""
        return Message(
            "Check column {name!r}: {finding}", name=self.column, finding=sentences(*self.told())
        )

    def told(self) -> tuple[Message, Message | None]:
        """What was seen, and what to do about it."""
        name, details = self.column, self.details
        words = details.get("words", [details.get("value")])
        nominal, ignore = Remedy("nominal", name), Remedy("ignore", name)
        missing = Remedy("missing", f"{name}={words[0]}")
        match self.kind:
            case "numeric_target":
                return Message(
                    "it is the target and has {distinct:,} different numbers, each of which "
                    "becomes a class. This is classification, not regression: group the numbers "
                    "into a few ranges.",
                    **details,
                ), Message("If they are codes of classes, say so with {nominal}.", nominal=nominal)
            case "numbers_with_unit":
                return Message(
                    "it holds numbers with a unit, such as {example!r}, so each is a category.",
                    **details,
                ), Message(
                    "Remove the unit if they are quantities, or use {nominal} if not.",
                    nominal=nominal,
                )
            case "identifier":
                return Message(
                    "it looks like an identifier, with {distinct:,} different values in {rows:,} "
                    "rows.",
                    **details,
                ), Message(
                    "If it is one, use {id}. refined-nb and card leave it out. If it is free "
                    "text, use {text}.",
                    id=Remedy("id", name),
                    text=Remedy("text", name),
                )
            case "leak":
                return Message(
                    "it gives the target away, holding {share:.0%} of the information about it.",
                    **details,
                ), Message("If it is not known before the target is, use {ignore}.", ignore=ignore)
            case "survey_weight":
                return Message("it is named like a survey's weight, but is learnt from."), Message(
                    "If it is one, use {survey_weight}, or leave it out with {ignore}.",
                    survey_weight=Remedy("survey_weight", name),
                    ignore=ignore,
                )
            case "missing_code" if "codes" not in details:
                return Message(
                    "{value} looks like a code for a missing value ({share:.1%} of the rows).",
                    **details,
                ), Message("If it is one, use {missing}.", missing=missing)
            case "missing_code":
                special = Remedy("special", {name: details.get("codes")}, of_method=True)
                return Message(
                    "{value} looks like a code for a missing value ({share:.1%} of the rows).",
                    **details,
                ), Message(
                    "If it is one, use {missing}. If it means something of its own, {special} "
                    "keeps each code apart from the real values and from missing; a tree needs no "
                    "option for that.",
                    missing=missing,
                    special=special,
                )
            case "similar_levels":
                return Message(
                    "its levels {words} differ only in punctuation, accents, spaces or the width "
                    "of their letters, and were kept apart.",
                    words=listed(words, 5),
                ), Message(
                    "If they are one level, spell them alike; if not, say so with {nominal}.",
                    nominal=nominal,
                )
            case "stray_words":
                return Message(
                    "it is mostly numbers or dates, but was read as categories because of {words}.",
                    words=listed(words, 5),
                ), Message(
                    "If that means missing, use {missing}; if they are categories, say so with "
                    "{nominal}.",
                    missing=missing,
                    nominal=nominal,
                )
            case "numbers_as_text":
                return Message(
                    "it holds {distinct:,} different numbers stored as text, so each is a "
                    "category.",
                    **details,
                ), Message(
                    "Use {numeric} if they are quantities, or {nominal} if not.",
                    numeric=Remedy("numeric", name),
                    nominal=nominal,
                )
            case "duplicate":
                return Message(
                    "it repeats column {of!r}, so a model may count it twice.", **details
                ), Message("Use {ignore}.", ignore=ignore)
            case "constant":
                return Message("it has the same value in every row."), None
        return Message("it has no values."), None

    def is_met_by(self, options: Any) -> bool:
        """Whether a method with these options already does what the finding advises."""
        special = (getattr(options, "special", None) or {}).get(self.column, ())
        return self.kind == "missing_code" and self.details["value"] in np.ravel(special).tolist()

    def to_dict(self) -> dict[str, Any]:
        return {**self._asdict(), "text": self.text}
