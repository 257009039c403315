"""Refined naive Bayes: weighted naive Bayes tables, then rounds of corrections.

docs/refined-nb.md describes it. Nothing here calls a BLAS, whose sums depend on its threads.
"""
