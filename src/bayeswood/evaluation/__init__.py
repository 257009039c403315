"""Estimating how well a method will do on rows that it has not seen."""
