"""From fixes in any order and state to trips."""
