"""The development document, put together from the sections of a model and of its validations."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bayeswood.base.phrases import Message, Remedy, counted, sentences
from bayeswood.base.version import VERSION
from bayeswood.documents.blocks import Block, Document, Paragraph, Section, Widget
from bayeswood.evaluation.plan import Plan
from bayeswood.evaluation.results import Result, result_facts
from bayeswood.models.saving.file import Fitted
from bayeswood.report.checks import check_notices, checks_of
from bayeswood.report.closing import closing_sections
from bayeswood.report.development.samples import rate_notice, samples_table, samples_verdict
from bayeswood.report.evaluation.protocol import protocol_account
from bayeswood.report.model.document import ModelParts
from bayeswood.report.recipe import Recipe
from bayeswood.report.validation.document import validation_document, validation_findings
from bayeswood.report.validation.view import ValidationView
from bayeswood.validation.review import Review

# A page that has the section `card` prints as that one sheet, so here it has another id.
_CARD = "the-card"
_ON_PAPER = f"""@page {{ size: A4; }}
@media print {{
  .bayeswood #{_CARD} {{ break-before: page; }}
  .bayeswood #candidates .columns > div {{ break-inside: avoid; }}
  .bayeswood #stability .fold {{ display: inline-block; width: 46%; margin-right: 3%; }}
  .bayeswood #stability .fold {{ vertical-align: top; }}
  .bayeswood .figures :is(th, td) {{ padding-block: 3px; }}
}}
.bayeswood #candidates .columns :is(th, td) {{ padding: 3px 0 3px 6px; font-size: 13px; }}"""


class Development(NamedTuple):
    """`plan` has the training rows. There is nothing `held_out` if no fold could repeat the fit.

    `grouped` is the validation on the later rows that has groups, if any has.
    """

    fitted: Fitted
    recipe: Recipe
    plan: Plan | None
    candidates: Sequence[Block]
    training: Review
    held_out: Result | None
    later: Review
    grouped: Review


def development_document(of: Development) -> Document:
    """Its sections come in the order in which a model validator asks for them."""
    fitted, checks = of.fitted, checks_of(of.plan, of.fitted.options) if of.plan else None
    model = ModelParts(fitted, of.plan.training.rows() if of.plan and of.held_out else None)
    own = _sections(model.sections([]))
    later = _sections(validation_document(of.later, None, None).blocks)
    closing = _sections(closing_sections(of.recipe, fitted, of.plan, checks))
    blocks: list[Block] = [
        *model.opening(),
        Paragraph([_samples(of), *samples_verdict(of.training, of.later)]),
        *(Paragraph([each], "notice") for each in (check_notices(checks) if checks else ())),
        rate_notice(of.training, of.later),
        *validation_findings(ValidationView(of.later)),
        Widget(style=_ON_PAPER),
        closing["data"]._replace(heading=Message("The data and exclusions")),
        Section("candidates", Message("Candidates"), _candidates(of)),
        *_model(own, bool(of.candidates)),
        Section("samples", Message("Figures on each sample"), _figures(of)),
        later["quality"]._replace(heading=Message("How good it is on the later rows")),
        _on_later_rows(later["bands"]),
        _on_later_rows(later["cutoffs"]),
        Section("groups", Message("Groups"), _groups(of.grouped)),
        later["stability"],
        closing["repeat"],
    ]
    target = fitted.predictor.schema.class_column.shown
    title = Message("Development of the model of {target}", target=target)
    return Document(blocks, title, [of.recipe.data, fitted.method, f"bayeswood {VERSION}"])


def _sections(blocks: Iterable[Block]) -> dict[str, Section]:
    return {block.id: block for block in blocks if isinstance(block, Section)}


def _samples(of: Development) -> str:
    return Message(
        "It learnt from {training}, and was tested on a later table of {later}.",
        training=counted(of.fitted.n_rows, "row", "rows"),
        later=counted(of.later.n_rows, "row", "rows"),
    )


def _candidates(of: Development) -> list[Block]:
    if not of.candidates:
        return []
    told = [Message("Each attribute is taken alone, in the rows that the card was learnt from.")]
    return [Paragraph(told), *of.candidates]


def _model(own: dict[str, Section], has_candidates: bool) -> list[Block]:
    """Paper has no use for the form. A card with one score is whole without its drawings."""
    left_out = {
        "what-if",
        "tables",
        *(("importance", "effects", "pairs") if has_candidates else ()),
    }
    kept = (section for id, section in own.items() if id not in left_out)
    return [each._replace(id=_CARD) if each.id == "card" else each for each in kept]


def _figures(of: Development) -> list[Block]:
    told: Block = Message(
        "Nothing was cross-validated, since this model cannot be learnt afresh from part of the "
        "rows."
    )
    if of.held_out is not None:
        told = protocol_account(result_facts(of.held_out).plan)
    caveat = Message("Figures on the training rows flatter a model. Judge it by the others.")
    return [samples_table(of.training, of.held_out, of.later), told, caveat]


def _on_later_rows(section: Section) -> Section:
    return section._replace(heading=Message("{what}, on the later rows", what=section.heading))


def _groups(grouped: Review) -> list[Block]:
    advice = Message(
        "To compare regions, months or protected groups, name their column, as in {by}.",
        by=Remedy("by", "region"),
    )
    if grouped.by is None:
        return [sentences(Message("No groups were compared."), advice)]
    return list(_sections(validation_document(grouped, None, None).blocks)["groups"].blocks)
