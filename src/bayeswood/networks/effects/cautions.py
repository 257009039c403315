"""What the reader of an effect must be told."""

from collections.abc import Sequence

from bayeswood.base.arrays import sorted_set
from bayeswood.base.numerals import percent
from bayeswood.base.phrases import Message, Remedy, listed
from bayeswood.networks.effects.analysis import Analysis
from bayeswood.networks.effects.doubly_robust import Sampling

_POOR_OVERLAP, _FEW_EVENTS, _FEW_CLUSTERS = 0.025, 5, 20


def cautions(
    analysis: Analysis, sampling: Sampling, doubts: Sequence[tuple[str, str]]
) -> list[str]:
    """Why the figures may not be what they seem."""
    found: list[str] = []
    if arcs := [f"{parent} -> {child}" for parent, child in doubts]:
        found.append(
            Message(
                "What to adjust for rests on the direction of {arcs}, which the data could not "
                "tell. Learn the graph with tiers, or with {required} (or its reverse).",
                arcs=listed(arcs),
                required=Remedy("required", arcs[0]),
            )
        )
    if (share := analysis.adjusted.poor_overlap) > _POOR_OVERLAP:
        found.append(
            Message(
                "The exposed and the unexposed do not overlap: {share} of the cases have hardly "
                "any like them on the other side, so their effect is a guess. Keep to the kinds "
                "of case in which both occur.",
                share=percent(share, 0),
            )
        )
    if analysis.fewest_events is not None and analysis.fewest_events < _FEW_EVENTS:
        found.append(
            Message(
                "One side has under {n} cases with the event, or without it, so the intervals "
                "cannot be trusted.",
                n=_FEW_EVENTS,
            )
        )
    if sampling.clusters is not None and (n := len(sorted_set(sampling.clusters))) < _FEW_CLUSTERS:
        found.append(Message("With only {n} clusters, the intervals may be too narrow.", n=n))
    return found
