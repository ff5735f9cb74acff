"""Self-contained HTML files. `elements` builds them all; `comparison` shows evaluations, to share."""
