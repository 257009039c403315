"""`network.effect`: what an exposure does to an outcome."""

from collections.abc import Sequence
from typing import Any, Unpack

from bayeswood.api.figures import Drawn
from bayeswood.api.job import job_of
from bayeswood.api.keywords import JobKeywords
from bayeswood.api.networks.fit import read
from bayeswood.api.networks.network import Network, adjustment_in
from bayeswood.api.reports import Reported
from bayeswood.api.tables import Tabled
from bayeswood.base.files import PathLike
from bayeswood.base.language import Language
from bayeswood.base.messages import BayeswoodError, unknown, warn
from bayeswood.base.options import parse
from bayeswood.base.phrases import Message, Remedy, listed
from bayeswood.base.work import using_threads
from bayeswood.cells.values import Level
from bayeswood.datasets.source import training_source
from bayeswood.documents.blocks import Document
from bayeswood.evaluation.grouping import grouping_by_ids, grouping_of
from bayeswood.evaluation.protocol import ProtocolOptions
from bayeswood.networks.effects.adjustment import Adjustment
from bayeswood.networks.effects.analysis import Analysis, EffectOptions, analysis_of
from bayeswood.networks.effects.cautions import cautions
from bayeswood.networks.effects.doubly_robust import Sampling
from bayeswood.report import Drawings
from bayeswood.schema.roles import roles_of
from bayeswood.stats.counts import MOST_CELLS


class Effect(Reported, Tabled, Drawn):
    """An exposure's effect on an outcome. Get one from `effect`. Intervals are of 95%.

    `difference` and `ratio` compare the risk of `event` if all had the level `exposed` with that if
    none had: `if_exposed` and `if_unexposed`. Each has its `difference_interval` or
    `ratio_interval`, and the same with `crude_` in front compare the rows as they are. For a
    numeric outcome the difference is of means, and `event` and the ratios are None.

    `adjusted_for` lists the columns. `n_complete` of the `n_rows` have no gap in those used, and
    `gaps` counts them by column. `warnings` are texts.
    """

    def __init__(self, analysis: Analysis, warnings: list[str], method: list[str]) -> None:
        self._analysis, self.warnings, self._method = analysis, warnings, method
        adjusted, crude = analysis.adjusted, analysis.crude
        self.exposure, self.exposed = analysis.exposed.column.name, analysis.exposed.level
        self.outcome, self.event = analysis.outcome.name, analysis.event and analysis.event.level
        self.adjusted_for = [column.name for column in analysis.covariates]
        self.if_exposed, self.if_unexposed = adjusted.exposed, adjusted.unexposed
        self.difference, self.difference_interval = (
            adjusted.difference,
            adjusted.difference_interval,
        )
        self.ratio, self.ratio_interval = adjusted.ratio, adjusted.ratio_interval
        self.crude_difference = crude.difference
        self.crude_difference_interval = crude.difference_interval
        self.crude_ratio, self.crude_ratio_interval = crude.ratio, crude.ratio_interval
        self.n_rows, self.n_complete, self.gaps = (
            analysis.n_rows,
            analysis.n_complete,
            analysis.gaps,
        )

    def to_dict(self) -> dict[str, Any]:
        """All of those, as `--json` prints them."""
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def _document(self) -> Document:
        from bayeswood.report.network.effect import effect_document

        return effect_document(self._analysis, self.warnings, self._method)

    def _drawings(self, language: Language) -> Drawings:
        from bayeswood.report.network.effect import effect_drawings

        return effect_drawings(self._analysis, language)


def effect(
    data: Any,
    exposure: str,
    outcome: str,
    *,
    graph: Network | PathLike | None = None,
    adjust: str | Sequence[str] | None = None,
    exposed: Level | None = None,
    event: Level | None = None,
    group: str | None = None,
    **options: Unpack[JobKeywords],
) -> Effect:
    """Estimate from the rows what `exposure` does to `outcome`, crude and adjusted.

    Give the columns to `adjust` for, or a `graph` in which to find them by the back-door criterion.
    `exposed` and `event` name the levels that count. Rows of one `group`, or of one `id`, are a
    cluster. `options` are column roles, reading options and run options.
    """
    given = {"adjust": adjust or (), "exposed": exposed, "event": event, "group": group}
    (asked,), (job, _) = parse(given, EffectOptions), job_of(options)
    if (graph is None) == (adjust is None):
        raise BayeswoodError(
            "Say what to adjust for: either columns, as in {adjust}, or a network, as in {graph}.",
            adjust=Remedy("adjust", "age"),
            graph=Remedy("graph", "network.json"),
        )
    if exposure == outcome or {exposure, outcome} & {*asked.adjust}:
        raise BayeswoodError("The exposure, the outcome and the columns to adjust for must differ.")
    net = graph if isinstance(graph, Network | None) else read(graph, max_cells=MOST_CELLS)
    with using_threads(job.run.threads):
        dataset = job.dataset(data, None)
        set_aside = {*roles_of(dataset.synopsis).set_aside, group}
        usable = [name for name in dataset.synopsis.column_names if name not in set_aside]
        for name in (exposure, outcome, *asked.adjust):
            if name in set_aside:
                raise BayeswoodError("Column {name!r} has another role already.", name=name)
            if name not in usable:
                raise unknown(Message("column"), name, usable)
        found = Adjustment(list(dict.fromkeys(asked.adjust)), [], [])
        if net is not None:
            found = adjustment_in(net, exposure, outcome, usable)
        wanted = {exposure, outcome, *found.nodes, *found.earlier}
        unused = tuple(name for name in usable if name not in wanted)
        source = training_source(dataset, None, job.run.seed, None, unused, group, marks_ids=True)
        if source.is_sampled:
            source.warn_of_sample(Message("The effect"))
        rows, by_group = source.rows(), ProtocolOptions(group=group)
        grouping = grouping_by_ids(source) if group is None else grouping_of(source, by_group)
        clusters = grouping.source.held.keys if grouping.is_grouped else None
        sampling = Sampling(rows.weights if source.roles.weight is not None else None, clusters)
        levels = asked.exposed, asked.event
        analysis = analysis_of(
            rows, sampling, (exposure, outcome), levels, found.nodes, found.earlier
        )
    method: list[str] = []
    if net is not None:
        method.append(
            Message(
                "In the graph, those cause the exposure or the outcome, and the exposure causes "
                "none of them."
            )
        )
    if (weight := source.roles.weight_column) is not None:
        method.append(Message("The rows are weighted by {column}.", column=weight))
    if grouping.is_grouped:
        columns = listed(grouping.columns)
        method.append(Message("The intervals allow for rows that share {ids}.", ids=columns))
    for caution in (warnings := cautions(analysis, sampling, found.doubts)):
        warn(caution)
    return Effect(analysis, warnings, method)
