"""Each kind of recipe's overrun of a short budget, by command, with one of two cores busy."""

from collections.abc import Iterator

from ..inputs import PROTECTED, Setup
from ..measuring import command, two_cores
from ..rows import Row
from .features import warm_up

MINUTES = 0.25
MOST_SHARE, MOST_SECONDS = 0.2, 15  # of overrun: whichever is more
RECIPES = "default", "paper", "difftraj", "trajgan"  # the others differ from these only in smaller ways


def run(setup: Setup) -> Iterator[Row]:
    warm_up(setup)
    minutes = setup.minutes(MINUTES)
    choices = {f"`{name}`": ["--recipe", name, "--no-privacy"] for name in RECIPES}
    choices["`default`, protected, on the network"] = [*PROTECTED, "--network", setup.city_map()]
    limit = 60 * minutes + max(MOST_SHARE * 60 * minutes, MOST_SECONDS)
    for name, options in choices.items():
        model = setup.scratch("budgets") / "model"
        with two_cores(one_busy=True):
            training = command("train", setup.trips("train"), "--minutes", minutes, *options, "-o", model)
        yield Row(
            name, training, f"of a budget of {60 * minutes:g} s", f"{limit:g} s", training.seconds <= limit
        )
