"""The Data page: reading files, looking at trips, and making regions."""
