"""The Models page: training, listing, and passing models in and out."""
