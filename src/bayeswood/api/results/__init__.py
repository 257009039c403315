"""Descriptions, evaluations, studies and validations, as users hold them."""
