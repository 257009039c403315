"""The effect of an exposure on an outcome, estimated from rows."""
