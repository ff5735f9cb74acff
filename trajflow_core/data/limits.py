"""Limits far above real use, past which input is refused."""

LINE_BYTES = 16 * 2**20
FIXES_PER_TRIP = 2_000_000
UNPACKED_BYTES = 64 * 2**30
UNPACKED_RATIO = 100  # GPS logs shrink 5 to 20 times
ALWAYS_UNPACKED_BYTES = 256 * 2**20  # the ratio does not apply below this
NESTED_ARCHIVES = 4
FIELDS_PER_RECORD = 500  # a JSON object with more is a look-up table, and is left out

# Not limits on input, but on how much of it is handled at once.
BATCH_FIXES = 2_000_000
BATCH_BYTES = 64 * 2**20
SMALL_FILE_BYTES = 2**18  # text files up to this size are read many at a time
