"""Learning a card. docs/card.md describes the method.

Nothing here calls a BLAS, whose sums depend on its threads.
"""
