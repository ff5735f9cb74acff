"""The Plan page: volumes on roads, closures, and travel times."""
