"""The card: a model of whole points that fits one page."""
