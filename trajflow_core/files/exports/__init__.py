"""One writer per format. Each takes batches of trips, a path, and the metadata to store as JSON."""
