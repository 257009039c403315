"""Bayesian networks: learn one from a table, write one by hand or open a file, and ask it things.

The names in `__all__` are public.
"""

from bayeswood.api.networks.bootstrap import Bootstrap, bootstrap
from bayeswood.api.networks.effect import Effect, effect
from bayeswood.api.networks.fit import build, fit, learn, read
from bayeswood.api.networks.network import EquivalenceClass, Network

__all__ = [
    "Bootstrap",
    "Effect",
    "EquivalenceClass",
    "Network",
    "bootstrap",
    "build",
    "effect",
    "fit",
    "learn",
    "read",
]
