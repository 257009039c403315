"""A risk score: a card of a few items, each worth a few points of risk."""
