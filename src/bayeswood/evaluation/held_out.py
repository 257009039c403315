"""Rows whose classes are known, on which a model that was fitted elsewhere is tested."""

from msgspec.structs import replace

from bayeswood.base.messages import BayeswoodError, listed, warn
from bayeswood.cells.values import MISSING_TEXTS, as_level, folded, in_order
from bayeswood.datasets.dataset import Dataset
from bayeswood.datasets.source import Source, source_of
from bayeswood.schema.coder import report_unseen
from bayeswood.schema.columns import Schema
from bayeswood.schema.detection import bare_column, check_classes
from bayeswood.schema.roles import Roles, roles_of


def held_source(dataset: Dataset, schema: Schema, seed: int) -> Source:
    """A test table under the training schema. Classes that only it has are added at the end."""
    rows, known, roles = dataset.synopsis, schema.class_column, roles_of(dataset.synopsis)
    if known.name not in rows.column_names:
        raise BayeswoodError(
            f"The test table lacks the target {known.name!r}, so its answers cannot be checked. "
            "Add that column, or use predict."
        )
    weighing = Roles(weight=roles.weight, survey_weight=roles.survey_weight)
    if roles.weight_column not in (None, *rows.column_names):
        warn(f"The test table lacks the weight {roles.weight_column!r}, so each row counts once.")
        weighing = Roles()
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
        warn(f"Training never saw the class {listed(new)}, so those test rows count as errors.")
    report_unseen(unseen, strict=False)
    return source_of(dataset, schema, weighing, seed, is_learnt_from=False)
