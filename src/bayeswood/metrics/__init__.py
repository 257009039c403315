"""Figures of merit: sums over predictions that add, and plain functions of them."""
