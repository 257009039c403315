"""Plain text: its encoding, delimited values and lines of JSON."""
