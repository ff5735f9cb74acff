"""What a guarantee promises and what it leaves out, in words for a reader outside the field."""

import math

from .membership import FPR

READING_STEPS = (
    "Reading the logs. A few steps look across people before the guarantee begins, such as recognising the "
    "columns and merging ids that move together. TrajFlow's manual lists them, in"
)
NOT_COVERED = [
    "Groups. The guarantee is for one person. A household or a team with shared places has much less.",
    "Wrong ids. Someone who appears under several ids, or whose every trip counts as another person, is "
    "protected only as a group is.",
    "Trips generated to answer real ones, which keep real ends and departure times.",
    "What is true of many people, such as a busy street. A model exists to show that.",
    "This report. Its figures are exact and outside the guarantee, so it is for the data's owner, and is "
    "not part of the model.",
]


def highest_tpr(epsilon: float, delta: float, fpr: float) -> float:
    """That any attack can reach at a false-positive rate (Kairouz, Oh and Viswanath, 2015)."""
    return min(1.0, math.exp(epsilon) * fpr + delta, 1 - math.exp(-epsilon) * (1 - delta - fpr))


def highest_auc(epsilon: float, delta: float) -> float:
    """The area under `highest_tpr`."""
    return 1 - (1 - delta) ** 2 / (1 + math.exp(epsilon))


def explained(epsilon: float, delta: float) -> list[str]:
    auc, tpr = (
        f"{math.ceil(1000 * bound) / 10:g}%"  # a bound is rounded up
        for bound in (highest_auc(epsilon, delta), highest_tpr(epsilon, delta, FPR))
    )
    factor = f"{math.exp(epsilon):,.3g}" if epsilon < 6 else f"{math.exp(epsilon):,.0f}"
    return [
        "Random noise was added to all that the model learned. Adding or removing one person, with all of "
        f"their trips, makes any outcome at most {factor} times more or less likely: that is epsilon "
        f"{epsilon:g}, and lower is safer. Delta is the allowance for exceptions to this: a chance of 1 in "
        f"{1 / delta:,.0f}. It holds for the model's folder and for any number of trips generated from it.",
        "So no attack, now or later, even by someone who knows everyone else's trips, can pick the member "
        f"from two people more than {auc} of the time (a guess gets 50%), or find more than {tpr} of members "
        f"while wrongly picking {FPR:.0%} of outsiders. These are proven ceilings; the results below "
        "show what the attacks that were tried achieved.",
    ]


def composition(epsilon: float, delta: float) -> str:
    return (
        "Each model trained on the same people draws new noise, and their epsilons and deltas add up: "
        f"sharing two like this one guarantees epsilon {2 * epsilon:g} and delta {2 * delta:g}. A shared "
        "report with noisy maps adds its own in the same way, and one unprotected model voids the guarantee. "
        "More trips from one model add nothing, and nor do the audit's shadow models, which are never saved."
    )
