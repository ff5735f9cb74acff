"""Print the bytes that streaming some more fixes adds to the peak: FILE RUN FIXES MORE_FIXES.

Both counters cover the whole process, so this has one of its own, and one thread.
"""

import sys
import tracemalloc

import numpy as np
import pyarrow as pa
from rides import northward, ride

from trajflow_core.data import limits
from trajflow_core.files import read_trips, reading, stream_trips
from trajflow_core.files.sources import layers
from trajflow_core.runtime import parallel, spill

BATCH, TRIPS = 25_000, 40
path, (run, few, many), clean, held = sys.argv[1], map(int, sys.argv[2:]), reading.clean, []


def watched(plan, partition):
    held.append(pa.total_allocated_bytes())
    return clean(plan, partition)


def peak(fixes):
    turn, trip, step = np.unravel_index(np.arange(fixes), (fixes // TRIPS // run, TRIPS, run))
    second = turn * run + step
    northward(second, second, trip_id=trip).to_parquet(path, row_group_size=BATCH)
    before, kept = pa.total_allocated_bytes(), 0
    held.clear()
    tracemalloc.start()
    for batch in stream_trips(path):
        kept += len(batch.time)
        held.append(pa.total_allocated_bytes())
    traced = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert kept == fixes
    return traced + max(held) - before


limits.BATCH_FIXES, limits.BATCH_BYTES, spill.IN_MEMORY = BATCH, 45 * BATCH, 1
parallel.THREADS, layers.prefetched, reading.clean = 1, iter, watched
read_trips(ride(trip_id=1))
peak(2 * BATCH)  # what is loaded once is not counted
print(peak(many) - peak(few))
