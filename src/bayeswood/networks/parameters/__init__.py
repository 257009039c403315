"""Learning a network's tables and regressions from rows with gaps."""
