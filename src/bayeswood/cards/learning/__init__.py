"""From rows to a card: a teacher's probabilities, a search for lines, and whole points."""
