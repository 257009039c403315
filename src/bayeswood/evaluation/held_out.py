"""Rows whose classes are known, on which a model that was fitted elsewhere is tested."""

from msgspec.structs import replace

from bayeswood.base.messages import BayeswoodError, warn
from bayeswood.base.phrases import Message, listed
from bayeswood.cells.values import MISSING_TEXTS, as_level, folded, in_order
from bayeswood.datasets.dataset import Dataset
from bayeswood.datasets.source import Source, source_of
from bayeswood.datasets.weights import with_shares
from bayeswood.schema.coder import Unseen, report_unseen
from bayeswood.schema.columns import Schema
from bayeswood.schema.detection import bare_column, check_classes
from bayeswood.schema.roles import Roles, roles_of


def held_source(dataset: Dataset, schema: Schema, seed: int) -> Source:
    """A test table under the training schema, weighted as the training rows were."""
    if schema.target not in dataset.synopsis.column_names:
        raise BayeswoodError(
            "The test table lacks the target {target!r}, so its answers cannot be checked. Add "
            "that column, or use predict.",
            target=schema.target,
        )
    weighing = held_weighing(dataset, Message("The test table"))
    n_known = len(schema.classes)
    schema, unseen = held_schema(dataset, schema, weighing)
    if new := schema.classes[n_known:]:
        warn(
            "Training never saw the class {new}, so those test rows count as errors.",
            new=listed(new),
        )
    report_unseen(unseen, strict=False)
    return source_of(dataset, schema, weighing, seed)


def held_weighing(dataset: Dataset, name: str) -> Roles:
    """The role of the weight, unless the table that has this `name` in a message lacks it."""
    roles = roles_of(dataset.synopsis)
    if roles.weight_column not in (None, *dataset.synopsis.column_names):
        warn(
            "{name} lacks the weight {weight!r}, so each row counts once.",
            name=name,
            weight=roles.weight_column,
        )
        return Roles()
    roles = with_shares(dataset, roles)
    return Roles(weight=roles.weight, survey_weight=roles.survey_weight)


def held_schema(dataset: Dataset, schema: Schema, weighing: Roles) -> tuple[Schema, Unseen]:
    """The schema, with the classes that only these rows have at the end; and the unseen levels."""
    rows, known = dataset.synopsis, schema.class_column
    own, classes = bare_column(rows, known.name, weighing), {folded(str(c)) for c in schema.classes}
    gaps = (text for text in MISSING_TEXTS if folded(text) not in classes)
    target = replace(
        known,
        missing=(*known.missing, *own.missing, *gaps),
        missing_ranges=(*known.missing_ranges, *own.missing_ranges),
    )
    schema = schema.replacing({known.name: target})
    unseen = dict(dataset.unseen(schema))
    if found := unseen.pop(known.name, None):
        new = in_order({level for level in map(as_level, found[0]) if level is not None})
        labels = known.level_labels and (*known.level_labels, *[""] * len(new))
        check_classes(
            target := replace(target, levels=(*schema.classes, *new), level_labels=labels)
        )
        schema = schema.replacing({known.name: target})
    return schema, unseen
