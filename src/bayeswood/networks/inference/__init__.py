"""Answering questions of a network."""
