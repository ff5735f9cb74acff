"""Learn a model from trips or raw GPS logs."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from .options import add_reading_options, reading_options


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILES", help="files or folders of trips or logs")
    add(
        "-o",
        "--output",
        required=True,
        type=Path,
        metavar="MODEL",
        help="the folder to write; repeat the command to resume a killed run",
    )
    add("--minutes", type=float, default=10, help="time budget, everything included (default: 10)")
    add("--region", help="use only the trips inside a named region, or SOUTH,WEST,NORTH,EAST")
    add("--seed", type=int, default=0, help="decides the held-out trips and the first weights (default: 0)")
    add(
        "--min-people",
        type=int,
        default=3,
        metavar="N",
        help="how many people must share a place before the model may know it (default: 3)",
    )
    add_reading_options(parser)


def run(arguments: Namespace) -> None:
    from tqdm import tqdm

    layout = "Training {bar} {elapsed} spent{desc}"
    with tqdm(total=60 * arguments.minutes, bar_format=layout, disable=None, leave=False) as bar:
        from ..model import Progress, train

        def show(progress: Progress) -> None:
            left = tqdm.format_interval(max(0, progress.budget - progress.seconds))
            loss = f", held-out loss {progress.losses[-1][2]:.3f}" if progress.losses else ""
            bar.set_description_str(f", at most {left} left{loss}", refresh=False)
            bar.update(min(progress.seconds, progress.budget) - bar.n)

        options = {name: getattr(arguments, name) for name in ("minutes", "region", "seed", "min_people")}
        card = train(
            arguments.files, arguments.output, progress=show, **options, **reading_options(arguments)
        ).card
    print(
        f"Saved {arguments.output}: learned in {card.minutes:.1f} minutes from {card.trips:,} "
        f"{'simulated ' * card.simulated}trips by {card.people:,} people ({', '.join(card.modes)}; {card.timezone}).",
        file=sys.stderr,
    )
