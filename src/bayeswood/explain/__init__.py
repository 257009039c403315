"""Why a model decides as it does: for one row, and as a whole."""
