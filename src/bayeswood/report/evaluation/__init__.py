"""The documents of an evaluation and a comparison, and what they show."""
