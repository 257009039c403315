"""Refined naive Bayes: weighted naive Bayes tables, then rounds of corrections.

docs/refined-nb.md describes the method. Nothing here calls a BLAS, whose sums depend on its threads.
"""
