"""Decision trees, and their branches in words."""
