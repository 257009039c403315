"""From bytes to Arrow and back. `reader.py` says what a format's module must have."""
