"""Learning from matched trips how much each mode likes each link, and how fast it goes there.

Every estimate shrinks along `groups.group_keys`, from the link to its class in the area, the class, and the
map's own value: it is the mean of a gamma posterior, whose prior is the estimate one level up.
"""

from typing import NamedTuple

import numpy as np

from ..model.links import LinkModel
from ..model.links.groups import LEVELS, TIMED_LEVELS, group_keys, period_keys
from ..model.links.link_model import to_bytes
from ..network import Network
from ..network.search import turn_costs
from ..runtime.groups import groups_of
from .traversals import Traversals

# What the priors are worth.
PRIOR_METRES, PRIOR_PASSES, PRIOR_SECONDS, PRIOR_PERIOD_SECONDS = 500.0, 0.5, 120.0, 600.0
POPULARITY, PACE = 0.2, 0.5  # before calibration, a metre costs passes^-POPULARITY * speed^-PACE
RIGHT_ANGLE, U_TURN = 30.0, 300.0  # metres
LEAST_PERIOD_EFFECT = 0.02  # smaller ones are not stored


class ModeTables(NamedTuple):
    passes: np.ndarray  # by link, as observed
    rate: np.ndarray  # these four are as in LinkModel
    speed: np.ndarray
    period_keys: np.ndarray
    period_factors: np.ndarray


def learn_links(
    network: Network, profiles: list[int], traversals: list[Traversals]
) -> tuple[LinkModel, np.ndarray]:
    """From each mode's profile and traversals: the model, and (modes, links) passes to calibrate it to."""
    keys = group_keys(network, np.arange(len(network.length)))
    groups = np.stack([groups_of(level)[0] for level in keys])
    tables = [
        _learn_mode(network, keys, groups, mode, profile, traversals[mode])
        for mode, profile in enumerate(profiles)
    ]
    passes, rate, speed, timed_keys, factors = zip(*tables, strict=True)
    order = np.argsort(np.concatenate(timed_keys))
    model = LinkModel(
        network,
        np.array(profiles),
        to_bytes(np.stack(rate)),
        np.stack([turn_costs(RIGHT_ANGLE, U_TURN)] * len(profiles)),
        np.array([one.coverage for one in traversals]),
        to_bytes(np.stack(speed)),
        np.concatenate(timed_keys)[order],
        to_bytes(np.concatenate(factors))[order],
    )
    return model, np.stack(passes)


def _learn_mode(
    network: Network,
    keys: np.ndarray,
    groups: np.ndarray,
    mode: int,
    profile: int,
    seen: Traversals,
) -> ModeTables:
    allowed, length, free = network.allows(profile), network.length, network.free_speed(profile)
    free_seconds = seen.metres / free[seen.link]

    def sums(group: np.ndarray, size: int, *amounts: np.ndarray) -> list[np.ndarray]:
        return [np.bincount(group, amount, size) for amount in amounts]

    passes = delay = np.ones(len(length))  # the delay is seconds taken for each second at the free speed
    for level, group in enumerate(groups):
        found = sums(group[seen.link], group.max() + 1, seen.metres, seen.seconds, free_seconds)
        metres, seconds, unhindered = (total[group] for total in found)
        prior = PRIOR_METRES if level < LEVELS - 1 else PRIOR_PASSES * length
        passes = (metres + prior) / (np.bincount(group, length * allowed)[group] + prior / passes)
        delay = (seconds + PRIOR_SECONDS) / (unhindered + PRIOR_SECONDS / delay)

    expected, timed_keys, factors = free_seconds * delay[seen.link], [], []
    for level in TIMED_LEVELS:
        timed = period_keys(keys[level, seen.link], level, mode, seen.period)
        group, first = groups_of(timed)
        seconds, usual = sums(group, len(first), seen.seconds, expected)
        factor = (usual + PRIOR_PERIOD_SECONDS) / (seconds + PRIOR_PERIOD_SECONDS)
        expected, differs = expected / factor[group], np.abs(np.log(factor)) > LEAST_PERIOD_EFFECT
        timed_keys.append(timed[first][differs])
        factors.append(factor[differs])

    speed = free / delay
    rate = np.where(allowed, passes**-POPULARITY * speed**-PACE, np.inf)
    return ModeTables(
        (metres / length).astype(np.float32),
        normalised(rate, metres + 1e-9 * length),
        np.where(allowed, speed, 1),
        np.concatenate(timed_keys),
        np.concatenate(factors),
    )


def normalised(rate: np.ndarray, metres: np.ndarray) -> np.ndarray:
    """So that a metre costs 1 on average, over so many metres of each link."""
    allowed = np.isfinite(rate)
    return rate / np.average(rate[allowed], weights=metres[allowed]) if allowed.any() else rate
