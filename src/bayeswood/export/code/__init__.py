"""Exports to programming languages."""
