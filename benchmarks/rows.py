"""What a job reports, and its table in Markdown."""

import math
from dataclasses import dataclass

from .measuring import Measurement, Results


@dataclass(frozen=True)
class Row:
    what: str
    measure: Measurement
    result: str = ""
    target: str = ""
    met: bool = False

    def record(self) -> Results:
        seconds, gigabytes, error = self.measure.seconds, self.measure.gigabytes, self.measure.error
        return {
            "what": self.what,
            "seconds": None if math.isnan(seconds) else seconds,
            "peak GB": None if math.isnan(gigabytes) else gigabytes,
            "result": error or self.result,
            "target": self.target,
            "verdict": "FAILED" if error else self.target and ("met" if self.met else "MISSED"),
        }


def speedup_row(
    what: str, ours: Measurement, times: float, target: float, result: str, same: bool = True
) -> Row:
    """A row that must be `target` times as fast as its peer, with the same answers."""
    result = f"{result}; {times:,.1f} times" + "; THE ANSWERS DIFFER" * (not same)
    return Row(what, ours, result, f"{target} times", same and times >= target)


def markdown(records: list[Results]) -> str:
    names = [name for name in records[0] if any(record[name] for record in records)]
    body = [[cell(record[name]) for name in names] for record in records]
    return "\n".join(f"| {' | '.join(line)} |" for line in [names, ["---"] * len(names), *body])


def cell(value: str | float | None) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return " ".join((value or "").replace("|", "/").split())
