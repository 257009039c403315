"""The table that `bayeswood predict` writes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from bayeswood.api.model import Model
from bayeswood.data import arrow
from bayeswood.models.predictor import most_probable


def prediction_table(model: Model, data: Any, strict: bool, options: Mapping[str, Any]) -> pa.Table:
    """The id columns that `data` has, then `prediction`, then `p_<class>` for each class."""
    rows = model._read(data, options)
    probabilities = model._predictor.probabilities(model._encode(rows, strict))
    ids = [name for name in model._fitted.roles.id if name in rows.column_names]
    if model._labels.dtype.kind in "if":
        labels = arrow.from_numpy(model._labels)
    else:
        labels = arrow.from_texts([str(label) for label in model.classes])
    predictions = labels.take(arrow.from_numpy(most_probable(probabilities).astype(np.int32)))
    return pa.Table.from_arrays(
        [*(rows[name] for name in ids), predictions, *map(arrow.from_numpy, probabilities.T)],
        names=[*ids, "prediction", *(f"p_{label}" for label in model.classes)],
    )
