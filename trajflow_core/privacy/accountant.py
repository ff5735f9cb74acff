"""The one mechanism: bound each person's contribution to a histogram, add noise, and keep the account.

A person's amounts form a vector, which is scaled to length 1. Adding or removing the person therefore moves
a histogram by at most 1 in L2 norm, whatever they did. Discrete Gaussian noise of scale sigma then gives
rho = 1 / (2 sigma^2) in zero-concentrated differential privacy (Canonne, Kamath and Steinke, 2020), and the
rhos of all releases add up. A release's cells and share may depend on earlier releases, since the total is
fixed in advance. The noise and the conversion to (epsilon, delta) are OpenDP's.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..errors import Option, TrajFlowError
from ..runtime.groups import groups_of

UNIT = 2**20  # a length of 1 in whole numbers, so that sums are exact and noise has no floating point
MOST_KEYS = 4  # that one person contributes to a histogram whose keys are not public
MOST_THRESHOLDED = 3  # releases of that kind. They share half of delta, and the conversion has the rest.
MIN_EPSILON, MAX_EPSILON = 0.01, 100
MIN_DELTA, MAX_DELTA = 1e-12, 1e-3  # OpenDP cannot vouch for a threshold much beyond the first

ReleaseArrays = dict[str, np.ndarray]
# Gives the release of a name. It may draw it by calling the function, and never does so twice.
Ledger = Callable[[str, Callable[[], ReleaseArrays]], ReleaseArrays]


class Guarantee(NamedTuple):
    """Differential privacy for adding or removing one person, with all of their trips."""

    epsilon: float = 4.0
    delta: float = 1e-6

    def checked(self) -> "Guarantee":
        if not MIN_EPSILON <= self.epsilon <= MAX_EPSILON:
            raise TrajFlowError(
                f"Epsilon must be from {MIN_EPSILON} to {MAX_EPSILON}, not {self.epsilon}.", Option("epsilon")
            )
        if not MIN_DELTA <= self.delta <= MAX_DELTA:
            raise TrajFlowError(
                f"Delta must be from {MIN_DELTA} to {MAX_DELTA}, not {self.delta}.", Option("delta")
            )
        return Guarantee(float(self.epsilon), float(self.delta))


class Records(NamedTuple):
    """What goes into a histogram. A person's records must depend only on their trips and public facts."""

    person: np.ndarray
    cell: np.ndarray  # a record with a negative one is left out
    amount: np.ndarray | float = 1.0


class Noisy(NamedTuple):
    values: np.ndarray  # in people: each adds at most 1 to a cell
    sigma: float


def bounded_sums(records: Records, size: int, power: float = 1.0) -> np.ndarray:
    """The histogram before noise, in UNITs. Each person's totals are raised to `power` before scaling."""
    _, cell, units = _contributions(records, power)
    sums = np.zeros(size, np.int64)
    np.add.at(sums, cell, units)
    return sums


def bounded_keys(records: Records, keys: list[str]) -> dict[str, int]:
    """The same for cells with sorted keys that are not public. A person counts in their MOST_KEYS largest."""
    _, cell, units = _contributions(records, 0.5, MOST_KEYS)
    sums = np.zeros(len(keys), np.int64)
    np.add.at(sums, cell, units)
    return {key: int(total) for key, total in zip(keys, sums, strict=True) if total}


def _contributions(records: Records, power: float, most: int | None = None) -> tuple[np.ndarray, ...]:
    """Person, cell and whole UNITs, with each person's vector no longer than one UNIT."""
    amount = np.broadcast_to(records.amount, len(records.cell))
    counted = (records.cell >= 0) & (amount > 0) & np.isfinite(amount)
    person, cell = records.person[counted], records.cell[counted]
    pair, first = groups_of(person, cell)
    total = np.bincount(pair, amount[counted].clip(1e-30, 1e30), len(first)) ** power
    person, cell = pd.factorize(person[first])[0], cell[first]
    if most:
        order = np.lexsort((cell, -total, person))
        rank = pd.Series(person[order]).groupby(person[order]).cumcount().to_numpy()
        person, cell, total = (column[order][rank < most] for column in (person, cell, total))
    length = np.sqrt(np.bincount(person, total**2))
    # One less than UNIT leaves room for the rounding of floats.
    return person, cell, np.floor(total / length[person] * (UNIT - 1)).astype(np.int64)


class Accountant:
    """Spends shares of a guarantee on releases, and refuses to spend more than all of it."""

    def __init__(self, guarantee: Guarantee, ledger: Ledger = lambda name, draw: draw()) -> None:
        self.guarantee, self._ledger = guarantee, ledger
        self.shares: dict[str, float] = {}  # spent, by release
        self._thresholded = 0

    def sigma(self, share: float) -> float:
        """Of the noise in a release with that share of rho."""
        return _whole_sigma(self.guarantee) / share**0.5

    def histogram(self, name: str, share: float, records: Records, size: int, power: float = 1.0) -> Noisy:
        """Noisy sums of all `size` cells, which must have been chosen without looking at the data."""
        sigma = self._spend(name, share)

        def draw() -> ReleaseArrays:
            return {"values": _with_noise(bounded_sums(records, size, power), sigma)}

        values = self._release(name, sigma, size, draw)["values"] if size else np.zeros(0)
        return Noisy(values / UNIT, sigma)

    def frequent(self, name: str, share: float, records: Records, keys: list[str]) -> pd.Series:
        """Noisy sums, by the keys that pass a threshold so high that one person's almost never does."""
        sigma, self._thresholded = self._spend(name, share), self._thresholded + 1
        if self._thresholded > MOST_THRESHOLDED:
            raise AssertionError("Delta is spent.")

        def draw() -> ReleaseArrays:
            sums = bounded_keys(records, keys)
            noisy = dict(
                sorted(_thresholding(sigma, self.guarantee.delta / 2 / MOST_THRESHOLDED)(sums).items())
            )
            text = np.frombuffer("".join(f"{key}\0" for key in noisy).encode(), np.uint8)
            return {"keys": text, "values": np.array(list(noisy.values()), np.int64)}

        found = self._release(name, sigma, MOST_KEYS, draw)
        return pd.Series(found["values"] / UNIT, found["keys"].tobytes().decode().split("\0")[:-1], float)

    def _release(
        self, name: str, sigma: float, size: int, draw: Callable[[], ReleaseArrays]
    ) -> ReleaseArrays:
        """One that was saved with other noise would not cost what has been booked for it."""
        terms = np.array([sigma, size])
        found = self._ledger(name, lambda: draw() | {"terms": terms})
        if not np.allclose(found.get("terms", np.nan), terms, rtol=1e-9, atol=0):
            raise TrajFlowError(
                f"The saved release of {name} does not fit this run, so it cannot be resumed. "
                "To start again, delete the file beside the model whose name ends in .releases."
            )
        return found

    def _spend(self, name: str, share: float) -> float:
        if name in self.shares or not share > 0 or sum(self.shares.values()) + share > 1 + 1e-9:
            raise AssertionError(f"The release of {name} is repeated, or past the budget.")
        self.shares[name] = share
        return self.sigma(share)


@cache
def _whole_sigma(guarantee: Guarantee) -> float:
    """The noise of one release that spends the whole guarantee."""
    dp = _opendp()
    space = dp.domains.atom_domain(T=float, nan=False), dp.metrics.absolute_distance(T=float)

    def epsilon(sigma: float) -> float:
        curve = dp.combinators.make_zCDP_to_approxDP(dp.measurements.make_gaussian(*space, sigma)).map(1.0)
        return curve.epsilon(guarantee.delta / 2)

    least = dp.mod.binary_search(lambda sigma: epsilon(sigma) <= guarantee.epsilon, (0.05, 5000.0))
    return least * (1 + 1e-6)  # room for the rounding of shares


def _with_noise(sums: np.ndarray, sigma: float) -> np.ndarray:
    dp = _opendp()
    space = dp.domains.vector_domain(dp.domains.atom_domain(T="i64")), dp.metrics.l2_distance(T=float)
    return np.array(dp.measurements.make_gaussian(*space, sigma * UNIT)(sums), np.int64)


def _thresholding(sigma: float, delta: float) -> Any:
    dp = _opendp()
    domain = dp.domains.map_domain(dp.domains.atom_domain(T=str), dp.domains.atom_domain(T="i64"))
    metric = dp.metrics.l02inf_distance(dp.metrics.absolute_distance(T="i64"))

    def measurement(people: float) -> Any:
        return dp.measurements.make_gaussian_threshold(domain, metric, sigma * UNIT, int(people * UNIT))

    def is_enough(people: float) -> bool:
        return measurement(people).map((MOST_KEYS, UNIT, UNIT))[1] <= delta

    return measurement(dp.mod.binary_search(is_enough, (1.0, 2 + 12 * sigma)))


@cache
def _opendp() -> Any:
    import opendp.combinators
    import opendp.domains
    import opendp.measurements
    import opendp.metrics
    import opendp.mod

    opendp.mod.enable_features("contrib")
    return opendp
