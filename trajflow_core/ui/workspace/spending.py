"""What has been spent of the privacy of a data set's people: a file for each protected model and report.

Deleting a model or the data leaves the entries, since a copy may have been shared. They go by the trips'
fingerprint, so the same trips find them again under any name.
"""

from pathlib import Path
from typing import NamedTuple

from ...model.splits import fingerprint
from . import datasets, home, read_json, write_json


class Spending(NamedTuple):
    on: str  # "model" or "report"
    epsilon: float
    delta: float


def record(data: str, identity: str, spending: Spending) -> None:
    """The same identity counts once. The samples hold no one."""
    if datasets.folder_of(data).exists():
        write_json(_folder_of(data) / f"{identity}.json", spending._asdict())


def of(data: str) -> list[Spending]:
    paths = _folder_of(data).glob("*.json") if datasets.folder_of(data).exists() else []
    return [Spending(**read_json(path)) for path in sorted(paths)]


def _folder_of(data: str) -> Path:
    if not (saved := datasets.folder_of(data) / "fingerprint.json").exists():
        write_json(saved, {"fingerprint": fingerprint(datasets.file_of(data))})
    return home() / "spent" / read_json(saved)["fingerprint"]


def described(spent: list[Spending]) -> str:
    """Epsilons and deltas add up, whatever was made with them."""
    if not spent:
        return "No protected model or report has been made from these trips."
    kinds = [one.on for one in spent]
    made = " and ".join(
        f"{kinds.count(kind)} protected {kind}{'s' * (kinds.count(kind) > 1)}" for kind in sorted(set(kinds))
    )
    epsilon, delta = sum(one.epsilon for one in spent), sum(one.delta for one in spent)
    return f"Spent on these people: epsilon {epsilon:g} and delta {delta:g} in all, by {made}."
