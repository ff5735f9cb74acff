"""When the default recipe stops by itself; if later than two minutes, what it has learned by then."""

from collections.abc import Iterator

from ..inputs import PROTECTED, Setup
from ..measuring import command
from ..rows import Row
from .features import warm_up

MINUTES, TOLERANCE = 2, 0.05
SCORES = ("density_50m", "frechet_km")


def run(setup: Setup) -> Iterator[Row]:
    warm_up(setup)
    for name, protection in {"unprotected": ["--no-privacy"], "protected": PROTECTED}.items():
        whole, training = setup.trained(name, *protection)
        final, given = setup.scores(whole), 60 * setup.minutes(10)
        what, stopped = f"{name}, given {given:.0f} s", training.seconds <= 60 * setup.minutes(MINUTES)
        yield Row(what, training, described(final), f"stops by itself in {MINUTES} minutes", stopped)
        if stopped:
            continue
        brief, minutes = setup.scratch("convergence") / "model", setup.minutes(MINUTES)
        training = command("train", setup.trips("train"), "--minutes", minutes, *protection, "-o", brief)
        early = setup.scores(brief)
        near = all(early[score] <= (1 + TOLERANCE) * final[score] for score in SCORES)
        yield Row(f"{name}, given {60 * minutes:.0f} s", training, described(early), "within 5%", near)


def described(scores: dict[str, float]) -> str:
    return ", ".join(f"{name} {scores[name]:.4f}" for name in SCORES)
