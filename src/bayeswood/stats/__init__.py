"""Count tables, the statistics that are functions of them, and binning."""
