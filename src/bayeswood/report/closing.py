"""The two sections that close the page about a model: its data, and how to make it again."""

from bayeswood.base.numerals import percent
from bayeswood.base.options import to_text
from bayeswood.base.phrases import Message, counted, joined, listing
from bayeswood.base.version import VERSION
from bayeswood.documents.blocks import Block, Decorated, Paragraph, Preformatted, Section
from bayeswood.evaluation.plan import Plan
from bayeswood.models.class_weights import class_weights_of
from bayeswood.models.saving.file import Fitted
from bayeswood.report.checks import Checks, check_list
from bayeswood.report.classes import Classes
from bayeswood.report.recipe import Recipe, with_recalibrations

_MOST_CLASSES = 30


def closing_sections(
    recipe: Recipe, fitted: Fitted | None, plan: Plan | None = None, checks: Checks | None = None
) -> list[Block]:
    """There is a `plan` if the rows are at hand, and a model unless methods were compared."""
    unchecked = Message("The rows were not at hand, so they have not been checked for problems.")
    data: list[Block] = [
        _rows(fitted, plan),
        *([_classes(fitted)] if fitted else []),
        check_list(checks) if checks else Paragraph([unchecked], "note"),
    ]
    return [
        Section("data", Message("The data"), data),
        Section("repeat", Message("To repeat the run"), _repeat(recipe, fitted)),
    ]


def _rows(fitted: Fitted | None, plan: Plan | None) -> Paragraph:
    about = plan.training if plan else fitted
    assert about is not None
    n_sampled = len(plan.training.rows()) if plan else fitted and fitted.sample_size
    texts = [Message("The training table has {rows}.", rows=counted(about.n_rows, "row", "rows"))]
    if (weight := about.roles.weight_column) is not None:
        texts.append(Message("They are weighted by {column}.", column=weight))
    if n_sampled and n_sampled < about.n_rows:
        texts.append(
            Message(
                "Cuts, structure, curves and checks come from a random sample of {rows}.",
                rows=counted(n_sampled, "row", "rows"),
            )
        )
    if aside := dict.fromkeys([*about.roles.id, *about.roles.ignore]):
        texts.append(Message("Set aside, and not learnt from: {names}.", names=listing(aside)))
    return Paragraph(texts)


def _classes(fitted: Fitted) -> Paragraph:
    model = fitted.predictor
    classes = Classes(model.schema.class_column.labels, class_weights_of(model))
    shares: list[str] = [
        Decorated(
            joined([classes.labels[k], ": ", percent(classes.shares[k])]), swatch=classes.colours[k]
        )
        for k in classes.ranked[:_MOST_CLASSES]
    ]
    if rest := classes.ranked[_MOST_CLASSES:]:
        shares.append(Message("{n:,} more", n=len(rest)))
    return Paragraph(shares, "legend")


def _repeat(recipe: Recipe, fitted: Fitted | None) -> list[Block]:
    if fitted and fitted.changed_by_hand:
        return [
            Message(
                "No command gives this model, since its file was edited by hand. Keep the file "
                "itself."
            )
        ]
    blocks: list[Block] = [
        Message(
            "The same data and options give the same result in bayeswood {version}.",
            version=VERSION,
        )
    ]
    if fitted and fitted.edits:
        blocks = [
            Message("The method alone does not give this card. It also takes the edited workbook.")
        ]
    python, shell = recipe.python, recipe.shell
    if fitted and fitted.recalibrations:
        python, shell = with_recalibrations(recipe, fitted)
    if shell:
        blocks.append(Preformatted(lambda _: shell, "shell"))
    blocks.append(Preformatted(lambda _: f"import bayeswood as bw\n{python}", "python"))
    if fitted:
        options = {**fitted.options, "seed": fitted.seed}.items()
        typed = ", ".join(f"{name}={to_text(value)}" for name, value in options)
        blocks.append(Paragraph([Message("All the options of the method:"), typed], "note"))
    return blocks
