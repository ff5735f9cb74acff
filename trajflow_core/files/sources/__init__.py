"""Files, folders, archives and Python objects, each read into a `Table`."""
