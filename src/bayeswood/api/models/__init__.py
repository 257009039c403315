"""Classifiers, as users hold them."""
