"""One module per command, which defines a click command of its own name."""
