"""What each column means, and the one coder that turns cells into a `Table`."""
