"""A study's document, and what it shows."""
