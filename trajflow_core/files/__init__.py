"""GPS logs in, mobility formats out.

    sources -> parsing -> regrouping -> cleaning -> Trips -> exports

`reading` and `writing` run those stages, a batch at a time.
`demand` reads the files that say what to generate.
"""

from .demand.departures import parse_departure
from .demand.requests import journey_request, read_od_matrix, read_requests
from .reading import prepare, prepare_batches, read_dataset, read_trips, stream_trips
from .summary import NoTripsError, Summary
from .writing import FORMATS, check_output, write_trips

__all__ = [
    "FORMATS",
    "NoTripsError",
    "Summary",
    "check_output",
    "journey_request",
    "parse_departure",
    "prepare",
    "prepare_batches",
    "read_dataset",
    "read_od_matrix",
    "read_requests",
    "read_trips",
    "stream_trips",
    "write_trips",
]
