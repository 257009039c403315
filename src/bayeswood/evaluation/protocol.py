"""The ways to hold rows out, as the user asks for them."""

from dataclasses import dataclass
from typing import Annotated, Literal

import msgspec

from bayeswood.base.messages import BayeswoodError
from bayeswood.base.options import option
from bayeswood.base.phrases import Message, Remedy, all_of

DEFAULT_FOLDS = 10
Kind = Literal["folds", "leave-one-out", "split", "test"]


@dataclass(frozen=True)
class ProtocolOptions:
    """How rows are held out. Python also takes a fold for each row, and any table as `test`."""

    folds: int | None = option(None, Message("Number of folds; by default {n}.", n=DEFAULT_FOLDS))
    repeats: Annotated[int, msgspec.Meta(ge=1, le=1000)] = option(
        1, "Times to repeat the folds or the split, each with the next seed."
    )
    leave_one_out: bool = option(False, "Test each row, or each group, on its own.")
    split: Annotated[float, msgspec.Meta(gt=0, lt=100)] | None = option(
        None, "Percentage of the rows to train on, such as 66. The rest are tested."
    )
    test: str | None = option(None, "File of rows to test on, after training on all the data.")
    group: str | None = option(
        None, "Column, such as a household, whose rows stay together. It is not learnt from."
    )
    group_copies: bool | None = option(
        None,
        "Keep rows that agree in every attribute together. By default they are if chance does "
        "not explain them.",
    )

    @property
    def percentage(self) -> float:
        """`split`, which below 1 can only be meant as a share."""
        assert self.split is not None
        return self.split * 100 if self.split < 1 else self.split


def kind_of(options: ProtocolOptions, own_folds: bool = False, own_test: bool = False) -> Kind:
    """The one protocol that was asked for. Options that it would ignore are refused."""
    asked: dict[Kind, bool] = {
        "folds": own_folds or options.folds is not None,
        "leave-one-out": options.leave_one_out,
        "split": options.split is not None,
        "test": own_test,
    }
    kinds = [kind for kind, is_asked in asked.items() if is_asked] or ["folds"]
    if len(kinds) > 1:
        raise BayeswoodError(
            "Give only one of {kinds}: each holds out other rows.", kinds=all_of(kinds)
        )
    fixed = (
        Message("a fold for each row")
        if own_folds
        else Message("a test table")
        if own_test
        else None
    )
    if options.repeats > 1 and (fixed or options.leave_one_out):
        raise BayeswoodError(
            "With {fixed} every repeat would be the same. Leave out {repeats}.",
            fixed=fixed or Message("leave-one-out"),
            repeats=Remedy("repeats", options.repeats),
        )
    if options.group is not None and fixed:
        raise BayeswoodError(
            "With {fixed} there are no rows to deal. Use {ignore} in place of group.",
            fixed=fixed,
            ignore=Remedy("ignore", options.group),
        )
    if options.group_copies and (fixed or options.group is not None):
        settled = fixed or Remedy("group", options.group)
        raise BayeswoodError(
            "With {settled} it is already settled which rows stay together. Leave out "
            "{group_copies}.",
            settled=settled,
            group_copies=Remedy("group_copies"),
        )
    return kinds[0]
