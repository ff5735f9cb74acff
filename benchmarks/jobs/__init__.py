"""Each job is a module with a docstring and `run(setup)`, which yields rows.

A job imports the libraries that it measures inside the functions that it has called in other processes,
so that no side's memory holds the other's.
"""

SHORT_JOBS = (
    *("convergence", "generating", "routing", "matching", "busy", "budgets", "evaluating"),
    *("startup", "features", "app", "preparing", "maps", "rdp", "dtw", "nearest"),
)
LONG_JOBS = "race", "logs", "nation"  # which run only by name, or quickly
