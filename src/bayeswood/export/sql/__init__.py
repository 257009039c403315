"""Exports to SQL."""
