"""How the guarantee is shared among the releases."""

PEOPLE_SHARE = 0.01  # for the number of people, which decides the rest

# Percent of rho for small histograms, at USUAL_PEOPLE. With fewer they take more: streets are out of reach.
SMALL = {
    "activity": 0.7,
    "mode names": 0.8,
    "modes": 0.5,
    "areas": 0.8,
    "weeks": 0.5,
    "days": 1.2,
    "distances": 2.0,
    "hours": 1.2,
    "detours": 2.0,
    "speeds": 2.5,
    "durations": 0.8,
    "period speeds": 0.4,
    "intervals": 0.4,
    "speed transitions": 2.0,
}
# With very few people these matter most, and the others could not be told from their noise.
ESSENTIAL = {
    "activity": 6,
    "days": 0.1,
    "modes": 16,
    "areas": 6,
    "distances": 4,
    "detours": 14,
    "speeds": 24,
    "intervals": 5,
    "speed transitions": 8,
}
USUAL_PEOPLE, FEW_PEOPLE = 500, 70
# The other tables are weights, for sharing what is left.
PLACES = {"ends 7": 2, "ends 5": 7, "ends 3": 7, "zone pairs": 5, "zone hours": 3, "street speeds": 2}
ON_NETWORK = {"streets 7": 1, "streets 5": 3, "streets 3": 4, "coverage": 1, "links": 55, "link speeds": 4}
ON_ATLAS = {"streets 7": 1.5, "streets 5": 4.5, "streets 3": 15, "streets 1": 47}
FINEST_FROM = 5000  # people, from which the atlas and the ends have one more level
FINEST = {"streets 0": 60, "ends 1": 5}


def shares_for(people: float, on_network: bool) -> dict[str, float]:
    """All but PEOPLE_SHARE. `people` is their noisy number, scaled to its worth at epsilon 4."""
    scarcity = (
        min(1.0, max(0.0, (USUAL_PEOPLE / people) ** 2 - 1) / ((USUAL_PEOPLE / FEW_PEOPLE) ** 2 - 1)) ** 0.7
    )
    small = {
        name: (share + scarcity * (ESSENTIAL.get(name, share) - share)) / 100 for name, share in SMALL.items()
    }
    large = PLACES | (ON_NETWORK if on_network else ON_ATLAS)
    if people >= FINEST_FROM:
        large |= {"ends 1": FINEST["ends 1"]} if on_network else FINEST
    left = 1 - PEOPLE_SHARE - sum(small.values())
    return small | {name: left * share / sum(large.values()) for name, share in large.items()}


def levels_of(shares: dict[str, float], name: str) -> dict[int, float]:
    """The shares of a quadtree's releases, by level."""
    return {int(key.split()[-1]): share for key, share in shares.items() if key.rpartition(" ")[0] == name}
