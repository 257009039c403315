"""The method `logistic`: a table as columns, and the regression on them as a model."""
