"""One writer per format. Each takes trips and a path."""
