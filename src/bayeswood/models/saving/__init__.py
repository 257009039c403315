"""The model file, and what it keeps about the training rows."""
