"""GPS logs in, mobility formats out."""

from .first import check_output, parse_departure, read_od_matrix, read_requests, read_trips, write_trips

__all__ = ["check_output", "parse_departure", "read_od_matrix", "read_requests", "read_trips", "write_trips"]
