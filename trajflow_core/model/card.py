"""What a model says of itself."""

from dataclasses import dataclass, field
from typing import Any

from ..data.clock import Clock

UNPROTECTED = (
    "This model has no privacy guarantee, and may know anyone's places. Do not share it or its trips."
)


@dataclass(frozen=True)
class Card:
    """In a protected model, all that concerns the data comes from its noisy releases: see OwnerRecord."""

    recipe: str
    modes: list[str]
    bounds: list[float]  # south, west, north, east; west > east across the antimeridian
    timezone: str
    week: str  # the Monday on which generated trips begin by default
    min_people: int
    simulated: bool  # all of its training trips were
    region: str | None
    trips: int  # in the data, held-out ones included
    people: int
    data: str  # see splits.fingerprint; empty if it is protected
    seed: int
    minutes: float  # that training took, or its budget if it is protected
    settings: dict[str, Any]  # the recipe's own
    losses: list[list[float]] = field(default_factory=list)  # step, training loss, held-out loss
    hours_by_origin: bool = False  # its area has several time zones, and each trip keeps that of its origin
    knows_days: bool = True  # how many its data covers. Noise can hide that from a protected model.
    research: bool = False  # one of the paper's recipes or baselines, which take requests only
    inferred_modes: str | None = None  # how, if the training trips' modes were inferred
    network: str | None = None  # the credit of its map, if it has one
    profiles: dict[str, str] = field(default_factory=dict)  # on that map, by mode
    # The guarantee of a protected model, the share of it that each release spent, and what they afforded.
    epsilon: float | None = None
    delta: float | None = None
    releases: dict[str, float] = field(default_factory=dict)
    detail: str | None = None
    id: str = ""  # random, to name it in reports
    not_for_sharing: str | None = None  # why, unless it is protected or simulated
    # In formats 1 and 2, training kept a few people out and audited the model against them.
    set_aside: bool = False
    audit: dict[str, Any] | None = None

    @property
    def clock(self) -> Clock:
        return Clock(self.timezone, self.hours_by_origin)

    @property
    def protected(self) -> bool:
        return self.epsilon is not None

    @property
    def guarantee(self) -> str:
        """One sentence on whether the model and its trips may be shared."""
        if self.protected:
            return (
                f"Protected by differential privacy for each person, at epsilon {self.epsilon:g} "
                f"and delta {self.delta:g}."
            )
        return (
            self.not_for_sharing or "Trained on simulated trips only, so it holds no one and may be shared."
        )
