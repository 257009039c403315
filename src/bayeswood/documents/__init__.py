"""What a result has to say, as a `Document`, and the renderers, which know no result."""
