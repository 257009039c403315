"""`bayeswood validate`."""

from typing import Any

import click

import bayeswood as bw
from bayeswood.api.results.validation import VALIDATION_OPTIONS
from bayeswood.base.messages import DriftError
from bayeswood.base.phrases import Message, counted
from bayeswood.cards.model.scale import ScaleOptions
from bayeswood.cli import flags
from bayeswood.cli.language import UsageError
from bayeswood.cli.results import Deliver, result_flags
from bayeswood.validation.review import review_facts


@click.command()
@click.argument("model")
@click.argument("data")
@click.option("--target", "-t", metavar="NODE", help="The node to test, if MODEL is a network.")
@click.option("--by", metavar="COLUMN", help="Repeat the figures for each value of this column.")
@click.option(
    "--reference", metavar="DATA", help="Compare with these rows in place of the training rows."
)
@click.option("--fail-on-drift", is_flag=True, help="Exit with status 3 if there is a problem.")
@result_flags()
@flags.flags_for(VALIDATION_OPTIONS[0], ScaleOptions, *VALIDATION_OPTIONS[1:])
def validate(
    model: str,
    data: str,
    target: str | None,
    by: str | None,
    reference: str | None,
    fail_on_drift: bool,
    deliver: Deliver,
    **options: Any,
) -> None:
    """Test a saved model on the rows of DATA, and say how they differ from its training rows.

    If DATA lacks the target, only the second is done.

    \b
    Example:
      bayeswood validate wine.json examples/wine.csv
    """
    result = bw.validate(
        model, data, target=target, by=by, reference=reference, **flags.given(options)
    )
    if fail_on_drift and review_facts(result).check.profile is None:
        raise UsageError(
            Message("--fail-on-drift has nothing to compare with. Add --reference DATA.")
        )
    deliver(result)
    if fail_on_drift and result.problems:
        found = counted(len(result.problems), "problem", "problems")
        raise DriftError(
            "The rows have drifted ({found}). {problems}", found=found, problems=result.problems[0]
        )
