"""What a protocol takes from the input besides the training rows: groups, or a test table."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
from msgspec import structs

from bayeswood.base.arrays import Indices, Ints
from bayeswood.base.messages import BayeswoodError, counted, listed, unknown, warn
from bayeswood.data.encoding import encode
from bayeswood.data.roles import Roles, roles_of, with_roles
from bayeswood.data.schema import Column, Schema
from bayeswood.data.table import Table
from bayeswood.data.training import Training, column_of, training_table
from bayeswood.data.values import MISSING_TEXTS, LevelFinder, folded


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
    schema, known = training.table.schema, training.table.schema.class_column
    roles, target = held_roles(rows, known), known.name
    truth = training_table(with_roles(rows.select([target, *roles.set_aside]), roles), target)
    labels = truth.table.labels
    used = np.flatnonzero(np.bincount(labels))
    classes, codes = held_classes(known, truth.table.schema.class_column, used)
    attributes = encode(rows, Schema(schema.attributes)).take(truth.kept)
    arrays = {**attributes.arrays, target: codes[labels]}
    table = Table(schema.replacing({target: classes}), arrays, truth.table.weights)
    return truth._replace(table=table)


def held_roles(rows: pa.Table, target: Column) -> Roles:
    """The roles under which a test table's target and weights are read."""
    roles = roles_of(rows)
    if target.name not in rows.column_names:
        raise BayeswoodError(
            f"The test table lacks the target {target.name!r}, so its answers cannot be checked. "
            "Add that column, or use predict."
        )
    weighing = Roles(weight=roles.weight, survey_weight=roles.survey_weight)
    if roles.weight_column not in (None, *rows.column_names):
        warn(f"The test table lacks the weight {roles.weight_column!r}, so each row counts once.")
        weighing = Roles()
    classes = {folded(str(level)) for level in target.levels or ()}
    gaps = (text for text in MISSING_TEXTS if folded(text) not in classes)
    return replace(weighing, missing=({target.name: (*target.missing, *gaps)},))


def held_classes(known: Column, found: Column, used: Indices) -> tuple[Column, Ints]:
    """The known target with any new classes that are `used`, and the code of each found in it."""
    finder, classes = LevelFinder(known), list(known.levels or ())
    codes = np.zeros(found.size, np.int32)
    for place in used:
        level = (found.levels or ())[place]
        code = finder.find(level)
        if code is None:  # training may have had the labels of these codes
            code = finder.find(found.labels[place])
        if code is None or code == known.size:
            code = len(classes)
            classes.append(level)
        codes[place] = code
    if new := classes[known.size :]:
        warn(f"Training never saw the class {listed(new)}, so those test rows count as errors.")
    labels = known.level_labels and (*known.level_labels, *[""] * len(new))
    return structs.replace(known, levels=tuple(classes), level_labels=labels), codes
