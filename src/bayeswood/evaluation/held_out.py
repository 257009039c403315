"""What a protocol takes from the input besides the training rows: groups, or a test table."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from msgspec import structs

from bayeswood.base.arrays import Indices
from bayeswood.base.messages import BayeswoodError, counted, listed, unknown, warn
from bayeswood.data.encoding import encode
from bayeswood.data.roles import Roles, roles_of, with_roles
from bayeswood.data.schema import Schema
from bayeswood.data.table import Table
from bayeswood.data.training import Training, column_of, training_table
from bayeswood.data.values import LevelFinder


def without_learning(rows: pa.Table, group: str) -> pa.Table:
    """The rows, with the column `group` set aside."""
    if group not in rows.column_names:
        raise unknown("column", group, rows.column_names)
    roles = roles_of(rows)
    if group not in roles.set_aside:
        roles = replace(roles, ignore=(*roles.ignore, group))
    return with_roles(rows, roles)


def groups_of(rows: pa.Table, group: str, training: Training) -> Indices:
    """The number of each training row's group."""
    as_levels = replace(training.roles, nominal=(group,), numeric=())
    column, codes = column_of(rows, group, as_levels, None)
    places = codes[training.kept].astype(np.intp)
    alone = places == column.size
    if alone.any():
        warn(f"The group {group!r} is missing in {counted(int(alone.sum()), 'row')}, kept apart.")
        places[alone] = column.size + np.arange(alone.sum())
    # Numbered by first row, so that the folds do not depend on how the column is stored.
    _, first_rows, numbers = np.unique(places, return_index=True, return_inverse=True)
    return first_rows.argsort().argsort()[numbers]


def held_table(rows: pa.Table, training: Training) -> Training:
    """A test table under the training schema. Classes that only it has are added at the end."""
    schema, roles = training.table.schema, roles_of(rows)
    target = schema.class_column.name
    if target not in rows.column_names:
        raise BayeswoodError(
            f"The test table lacks the target {target!r}, so its answers cannot be checked. "
            "Add that column, or use predict."
        )
    weighing = Roles(weight=roles.weight, survey_weight=roles.survey_weight)
    if roles.weight_column not in (None, *rows.column_names):
        warn(f"The test table lacks the weight {roles.weight_column!r}, so each row counts once.")
        weighing = Roles()
    known = schema.class_column
    own_roles = replace(weighing, missing=({target: known.missing},))
    truth = training_table(
        with_roles(rows.select([target, *weighing.set_aside]), own_roles), target
    )

    finder, found = LevelFinder(known), truth.table.schema.class_column
    classes, codes = list(schema.classes), np.zeros(found.size, np.int32)
    for place in np.flatnonzero(np.bincount(truth.table.labels)):
        level = truth.table.schema.classes[place]
        code = finder.find(level)
        if code is None:  # training may have had the labels of these codes
            code = finder.find(found.labels[place])
        if code is None or code == len(schema.classes):
            code = len(classes)
            classes.append(level)
        codes[place] = code
    if new := classes[len(schema.classes) :]:
        warn(f"Training never saw the class {listed(new)}, so those test rows count as errors.")

    attributes = encode(rows, Schema(schema.attributes)).take(truth.kept)
    labels = known.level_labels and (*known.level_labels, *[""] * len(new))
    table = Table(
        schema.replacing(
            {target: structs.replace(known, levels=tuple(classes), level_labels=labels)}
        ),
        {**attributes.arrays, target: codes[truth.table.labels]},
        truth.table.weights,
    )
    return truth._replace(table=table)
