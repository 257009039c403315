"""The development document: a model, its candidates and its figures on each sample."""
