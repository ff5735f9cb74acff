"""Plumbing that knows nothing of trips: threads, Dask, compiled kernels, temporary files, atomic writes."""
