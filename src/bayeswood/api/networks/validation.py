"""What `validate` needs to treat one node of a network as a classifier."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pyarrow as pa

from bayeswood.api.job import JobOptions
from bayeswood.api.models.scorecard import CutoffOptions
from bayeswood.api.networks.network import Network
from bayeswood.base.arrays import Floats, Indices
from bayeswood.base.messages import BayeswoodError
from bayeswood.base.options import Names, parse
from bayeswood.base.phrases import Remedy
from bayeswood.cards.model.scale import ScaleOptions
from bayeswood.datasets.dataset import Dataset, Work
from bayeswood.datasets.stores import R, Receive
from bayeswood.models.decisions import decide
from bayeswood.networks.inference.answers import QueryOptions
from bayeswood.networks.node_rows import as_written, settled_part
from bayeswood.schema.coder import Unseen
from bayeswood.schema.columns import Column, Schema
from bayeswood.schema.good_class import favoured_class
from bayeswood.schema.table import Table
from bayeswood.validation.review import Subject, expected_shares


def node_subject(
    net: Network,
    target: str | None,
    data: Any,
    job: JobOptions,
    also: Names,
    deciding: CutoffOptions,
    scale: Mapping[str, Any],
) -> tuple[Subject, Dataset]:
    """The node as a classifier, and the rows of `data` as it sees them."""
    if target is None:
        raise BayeswoodError(
            "A network can predict any node. Name one, as in {target}.",
            target=Remedy("target", net.nodes[-1]),
        )
    if pointless := [
        *scale.keys() - {"good"},
        *(["cutoff"] if deciding.cutoff is not None else []),
    ]:
        raise BayeswoodError(
            "A network has no points, so {pointless} has no meaning. Leave it out, or decide by "
            "costs.",
            pointless=min(pointless),
        )
    predictor = net._predictor(target)
    nodes = net._network.schema.select([*predictor.others.names, target])
    dataset = job.dataset(data, None, settled_part(nodes), (*nodes.names, *also))
    model = predictor.classifier(dataset, False, QueryOptions(), (*also, *job.roles.set_aside))
    schema, named, favoured = model.schema, parse(scale, ScaleOptions)[0].good, None
    if len(schema.classes) == 2:
        favoured = favoured_class(schema, expected_shares(model), named)
    elif scale:
        raise BayeswoodError(
            "good needs two classes, and {target!r} has {n}. Leave it out.",
            target=target,
            n=len(schema.classes),
        )
    if (column := as_written(dataset, nodes.select([target]))[target]).kind.is_quantity:
        dataset = _BinnedTarget(dataset, column)
    decisions = partial(_decisions, schema, deciding)
    subject = Subject("network", model, None, deciding, decisions, favoured)
    return subject._replace(digests=net._stored.digests), dataset


def _decisions(schema: Schema, how: CutoffOptions, table: Table, probabilities: Floats) -> Indices:
    return decide(probabilities, schema, how)


class _BinnedTarget(Dataset):
    """Rows whose classes are the bins of the numbers in `column`."""

    def __init__(self, rows: Dataset, column: Column) -> None:
        self.synopsis, self.n_rows, self.budget = rows.synopsis, rows.n_rows, rows.budget
        self._rows, self._column = rows, column

    def unseen(self, schema: Schema) -> Unseen:
        return self._rows.unseen(self._with_numbers(schema))

    def each(
        self, label: str, schema: Schema, work: Work[R], receive: Receive[R], width: int = 1
    ) -> None:
        self._rows.each(
            label, self._with_numbers(schema), partial(_as_classes, schema, work), receive, width
        )

    def _with_numbers(self, schema: Schema) -> Schema:
        return Schema(schema.columns).replacing({self._column.name: self._column})


def _as_classes(schema: Schema, work: Work[R], rows: pa.Table, table: Table, start: int) -> R:
    bins = {} if schema.target is None else {schema.target: table.codes(schema.target)}
    return work(rows, Table(schema, table.arrays | bins, table.weights), start)
