"""The shareable report's maps and histograms, with differential privacy for each person.

`releases` alone sees the trips. `maps` and `histograms` choose cells and bins from what it has released.
"""
