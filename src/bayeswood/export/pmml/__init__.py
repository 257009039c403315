"""Exports to PMML."""
