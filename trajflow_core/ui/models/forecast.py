"""What a protected model can learn from so many people, said before it is trained."""

import numpy as np

from ...errors import Option, TrajFlowError
from ...privacy.accountant import Accountant, Guarantee
from ...privacy.people import people_of
from ...training.protected.budget import FINEST_FROM, USUAL_PEOPLE
from ...training.protected.learning import FEWEST_PEOPLE
from ..choices import ChosenData, cached

# From so many people at epsilon 4, with a network and without.
ON_NETWORK = {
    0: "the main modes and rough lengths and speeds. Routes will follow the map, and ends be little better "
    "than guesses: noise hides where so few people go",
    FEWEST_PEOPLE: "modes, lengths, speeds and the districts where trips begin and end. Routes will mostly "
    "follow the map",
    USUAL_PEOPLE: "the traffic on busy streets, and the ends of trips to a few hundred metres in busy places",
    FINEST_FROM: "nearly the detail of an unprotected model, wherever many of them go",
}
ON_ATLAS = {
    FEWEST_PEOPLE: "modes, lengths, speeds and districts, but few streets. A network would supply those",
    USUAL_PEOPLE: "the busiest streets, and the ends of trips to a few hundred metres in busy places. A "
    "network would give better routes",
    FINEST_FROM: "streets and ends in fine detail, wherever many of them go",
}


def forecast(data: ChosenData, epsilon: float, has_network: bool) -> str:
    people, worth = _people(data), _worth_of_one(epsilon)
    afforded = [
        text for least, text in (ON_NETWORK if has_network else ON_ATLAS).items() if people * worth >= least
    ]
    if not afforded:
        raise TrajFlowError(
            f"{people:,} people are too few to learn places from while protecting each: at epsilon "
            f"{epsilon:g} that takes about {FEWEST_PEOPLE / worth:,.0f}.",
            Option("network", None, "to take the streets from a public map"),
            Option("privacy", False, "for a model that you keep to yourself"),
        )
    who = f"{people:,} people" if people > 1 else "one person"
    return f"From {who} at epsilon {epsilon:g}, a model should learn {afforded[-1]}."


@cached("Counting the people…")
def _people(data: ChosenData) -> int:
    """As training does: ids that share fixes or move together are one."""
    return len(np.unique(people_of(data.trips)))


def _worth_of_one(epsilon: float) -> float:
    """In people at the default epsilon, by the ratio of the noise."""
    return Accountant(Guarantee()).sigma(1) / Accountant(Guarantee(epsilon)).sigma(1)
