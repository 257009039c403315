"""A validation's document, and what it shows."""
