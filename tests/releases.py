"""Protected training that is quick, and a view of what its accountant sees."""

from unittest.mock import patch

import numpy as np
import pandas as pd
from maps import grid_ways, osm_text
from town import BLOCK, BLOCKS

from trajflow_core.privacy.accountant import UNIT, Accountant, Guarantee, Noisy, bounded_keys, bounded_sums
from trajflow_core.training import train

QUICK = {"minutes": 0.01, "settings": {"width": 16, "steps": 20}}


def protected(trips, output=None, **options):
    """Nothing here asks for protection: it is the default."""
    return train.train(trips, output, **QUICK | options)


def town_map(folder):
    (path := folder / "town.osm").write_text(osm_text(grid_ways(BLOCKS, BLOCK)))
    return path


class Exact(Accountant):
    """Keeps each release's sums before noise, in people, and draws no noise."""

    def __init__(self, guarantee=Guarantee(), *ledger):  # noqa: B008
        super().__init__(guarantee, *ledger)
        self.sums = {}

    def histogram(self, name, share, records, size, power=1.0):
        self.sums[name] = pd.Series(bounded_sums(records, size, power) / UNIT)
        return Noisy(np.zeros(size), 1.0)

    def frequent(self, name, share, records, keys):
        # Keys as bytes, since pandas may cut text at a null character.
        sums = {key.encode(): total / UNIT for key, total in bounded_keys(records, keys).items()}
        self.sums[name] = pd.Series(sums, dtype=float)
        return pd.Series([], pd.Index([], dtype="str"), float)


class Watched(Exact):
    """Keeps the same sums and does release them, unless `releases` already has one of that name."""

    def __init__(self, releases):
        self.releases = releases
        super().__init__(Guarantee(), self._recall)

    def _recall(self, name, draw):
        if name not in self.releases:
            self.releases[name] = draw()
        return self.releases[name]

    def histogram(self, *question):
        super().histogram(*question)
        return Accountant.histogram(self, *question)

    def frequent(self, *question):
        super().frequent(*question)
        return Accountant.frequent(self, *question)


def watched(trips, output=None, releases=(), **options):
    """A protected model and its accountant. Given another run's releases, it replays them."""
    accountant = Watched(dict(releases))
    with patch.object(train, "Accountant", lambda *_: accountant):
        return protected(trips, output, **options), accountant


def distance(sums, others):
    """In L2 norm. A key that one side lacks is zero there."""
    return np.linalg.norm(sums.sub(others, fill_value=0))
