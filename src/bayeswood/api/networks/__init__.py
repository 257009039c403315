"""Bayesian networks, as users hold them."""
