"""A card as points on a scale, as weights of evidence and as a sheet of paper."""
