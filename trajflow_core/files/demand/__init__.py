"""Files that say which trips to generate: requests, OD matrices, and the zones they name."""
