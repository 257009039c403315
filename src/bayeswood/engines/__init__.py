"""Where the rows live, and what a learner may ask of them."""
