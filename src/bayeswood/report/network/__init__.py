"""A network's document, and what it shows."""
