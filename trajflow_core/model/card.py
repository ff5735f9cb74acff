"""What a model says of itself."""

from dataclasses import dataclass, field
from typing import Any

FOR_RESEARCH = (
    "This recipe may learn anyone's places by heart. Its model and trips are for research, not for sharing."
)


@dataclass(frozen=True)
class Card:
    recipe: str
    modes: list[str]
    bounds: list[float]  # south, west, north, east of the shared places; west > east across the antimeridian
    timezone: str
    week: str  # the Monday on which generated trips begin by default
    min_people: int
    simulated: bool
    region: str | None
    trips: int  # in the data, held-out ones included
    people: int
    data: str  # see splits.fingerprint
    seed: int
    minutes: float  # that training took
    settings: dict[str, Any]  # the recipe's own
    losses: list[list[float]] = field(default_factory=list)  # step, training loss, held-out loss
    research: bool = False  # knows places as finely as its data does, so must not be shared
    inferred_modes: str | None = None  # how, if the training trips' modes were inferred
    network: str | None = None  # the credit of its map, if it has one
    profiles: dict[str, str] = field(default_factory=dict)  # on that map, by mode
    audit: dict[str, Any] | None = None  # figures and verdicts of the quick audit; see Audit.from_figures
