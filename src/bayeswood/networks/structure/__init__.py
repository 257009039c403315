"""Learning a network's graph."""
