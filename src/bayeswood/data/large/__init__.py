"""Tables that are larger than memory. docs/large-data.md describes the passes over them."""
