"""A saved model on later rows: how well it ranks them, and whether they have drifted."""
