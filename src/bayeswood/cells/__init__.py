"""Cells as Arrow holds them and as people write them: what `formats` gives and `schema` takes."""
