"""Bayesian networks: graphs, searches, inference and files."""
