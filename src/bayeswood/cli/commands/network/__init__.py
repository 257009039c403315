"""`bayeswood network`."""

import click


@click.group()
def network() -> None:
    """Learn a Bayesian network, and ask it questions.

    \b
    Example:
      bayeswood network learn examples/clinic.csv -o clinic.json
    """


def subcommands() -> list[click.Command]:
    """They are slow to import, and the program's own help does not list them."""
    from bayeswood.cli.commands.network.bootstrap import bootstrap
    from bayeswood.cli.commands.network.effect import effect
    from bayeswood.cli.commands.network.learn import fit, learn
    from bayeswood.cli.commands.network.predict import predict
    from bayeswood.cli.commands.network.query import query
    from bayeswood.cli.commands.network.sample import sample
    from bayeswood.cli.commands.network.show import show

    return [learn, fit, bootstrap, query, effect, predict, sample, show]
