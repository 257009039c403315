"""The two kinds of model, a sum of factors and a tree, and the file that holds either."""
