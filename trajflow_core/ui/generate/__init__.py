"""The Generate page: asking for journeys or for many trips, and showing what comes."""
