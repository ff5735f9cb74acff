"""From a source's table, in its own names and spellings, to fixes in the product's."""
