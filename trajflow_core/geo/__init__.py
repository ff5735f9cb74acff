"""The Earth, grid cells, paths, coastlines and place names."""
