"""Bayesian networks: learn one from a table, write one by hand or open a file, and ask it things.

The names in `__all__` are public.
"""

from bayeswood.api.network import EquivalenceClass, Network
from bayeswood.api.network_bootstrap import Bootstrap, bootstrap
from bayeswood.api.network_fit import build, fit, learn, read

__all__ = ["Bootstrap", "EquivalenceClass", "Network", "bootstrap", "build", "fit", "learn", "read"]
