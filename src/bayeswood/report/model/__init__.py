"""A model's document, and what it shows."""
