"""What the Bayesian classifiers share."""
