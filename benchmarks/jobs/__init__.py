"""Each job is a module with a docstring and `run(setup)`, which yields rows.

A job imports the libraries that it measures inside the functions that it has called in other processes,
so that no side's memory holds the other's.
"""

JOBS = ("startup", "features", "app", "preparing", "generating", "rdp", "dtw", "nearest", "race", "nation")
