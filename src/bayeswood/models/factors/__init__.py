"""Models that are sums of terms: their tables, densities and rules."""
