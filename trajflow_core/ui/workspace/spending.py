"""What has been spent of the privacy of a data set's people: a file for each protected model and report.

Deleting a model leaves its entry, since a copy may have been shared.
"""

from typing import NamedTuple

from . import datasets, read_json, write_json


class Spending(NamedTuple):
    on: str  # "model" or "report"
    epsilon: float
    delta: float


def record(data: str, identity: str, spending: Spending) -> None:
    """The same identity counts once. The samples hold no one."""
    if datasets.folder_of(data).exists():
        write_json(datasets.folder_of(data) / "spent" / f"{identity}.json", spending._asdict())


def of(data: str) -> list[Spending]:
    return [Spending(**read_json(path)) for path in sorted(datasets.folder_of(data).glob("spent/*.json"))]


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
