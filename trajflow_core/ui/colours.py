"""One colour for each mode, from Okabe and Ito's palette for colour-blind readers."""

from collections.abc import Sequence
from itertools import cycle

USUAL = {"WALK": "#009E73", "BIKE": "#CC79A7", "BUS": "#E69F00", "CAR": "#0072B2", "TRAIN": "#D55E00"}
SPARE = ["#56B4E9", "#F0E442"]


def mode_colours(modes: Sequence[str]) -> dict[str, str]:
    """The usual modes always get their own; others share what is left."""
    free = cycle([colour for mode, colour in USUAL.items() if mode not in modes] + SPARE)
    return {mode: USUAL.get(mode) or next(free) for mode in sorted(modes)}
