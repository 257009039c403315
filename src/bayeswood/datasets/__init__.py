"""Rows, wherever they live: in memory, on disk or on Dask. No other package asks which."""
