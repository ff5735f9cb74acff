"""One writer per format. Each takes a stream of trips and a path."""
