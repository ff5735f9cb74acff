"""Self-contained HTML reports. `page` is the skeleton of them all; `comparison` is the one to share."""
