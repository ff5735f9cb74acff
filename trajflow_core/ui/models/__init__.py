"""The Models page: training, listing, importing and exporting models."""
