"""How an edited card differs from the one that was learnt, and what that cost."""

from functools import partial

from msgspec.structs import asdict

from bayeswood.base.numerals import number, percent
from bayeswood.base.phrases import Message, counted
from bayeswood.cards.editing.record import Change, points_text
from bayeswood.documents.blocks import Block, Field, Paragraph, ResultTable, as_it_is, table_of
from bayeswood.models.factors.factor_model import FactorModel
from bayeswood.models.saving.file import Fitted


def changes_of(fitted: Fitted) -> list[Change]:
    assert fitted.edits is not None and isinstance(fitted.predictor, FactorModel)
    return fitted.edits.changes(fitted.predictor)


def edit_headline(fitted: Fitted) -> str:
    edits = [change.edit for change in changes_of(fitted)]
    added, deleted, locked = (
        sum(word in each for each in edits) for word in ("added", "deleted", "locked")
    )
    return Message(
        "This model was edited in a workbook: {added} added, {deleted} deleted and {locked} "
        "locked.",
        added=counted(added, "line", "lines"),
        deleted=deleted,
        locked=locked,
    )


def edit_blocks(fitted: Fitted) -> list[Block]:
    """Each line's change, and the cards' figures. A card that was not edited has none."""
    if (record := fitted.edits) is None:
        return []
    words = {
        "added": Message("added"),
        "deleted": Message("deleted"),
        "locked": Message("locked"),
        "added and locked": Message("added and locked"),
        "refitted": Message("refitted"),
    }
    lines = [
        [c.line, words.get(c.edit, ""), points_text(c.before), points_text(c.after)]
        for c in changes_of(fitted)
    ]
    cards = {
        Message("as learnt"): record.before,
        Message("its lines refitted"): record.refitted,
        Message("edited"): record.after,
    }
    fields = [
        Field("card", Message("card"), as_it_is),
        Field("log_loss", Message("log loss"), partial(number, digits=4)),
        Field("accuracy", Message("accuracy"), partial(percent, digits=2)),
        Field("gini", "Gini", partial(number, digits=4)),
    ]
    figures, cost = [{"card": name} | asdict(each) for name, each in cards.items()], record.cost
    name, lost = (
        ("Gini", cost["gini"]) if "gini" in cost else (Message("accuracy"), cost["accuracy"])
    )
    told = [
        Message(
            "What the edits cost: {figure} {change:+z.4f} and log loss {loss:+z.4f}, against the "
            "learnt lines refitted.",
            figure=name,
            change=-lost,
            loss=cost["log_loss"],
        ),
        Message("These rows set the points, so validate on others."),
    ]
    return [
        ResultTable(
            [Message("line"), Message("edit"), Message("before"), Message("after")], lines, labels=2
        ),
        table_of(fields, figures, Message("On {rows}", rows=counted(record.n_rows, "row", "rows"))),
        Paragraph(told),
    ]
