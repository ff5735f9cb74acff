"""Learn a model from trips or raw GPS logs."""

import json
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

from .options import add_profile_option, add_reading_options, reading_options
from .progress import time_budget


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
    add(
        "--recipe",
        default="default",
        metavar="NAME",
        help="default, or for research: paper, an ablation such as paper-no-fm, difftraj, trajvae or trajgan",
    )
    add_settings_option(parser, "change a setting of the recipe, such as width=32; repeat as needed")
    add("--region", help="use only the trips inside a named region, or SOUTH,WEST,NORTH,EAST")
    add("--network", type=Path, metavar="FILE", help="a map to route on: .osm.pbf, .osm, or a layer of lines")
    add_profile_option(parser)
    add("--seed", type=int, default=0, help="decides the held-out trips and the first weights (default: 0)")
    add = parser.add_argument_group("privacy").add_argument
    add("--epsilon", type=float, help="of the guarantee for each person; lower is safer (default: 4)")
    add("--delta", type=float, help="of that guarantee (default: 1e-6)")
    add(
        "--no-privacy",
        dest="privacy",
        action="store_false",
        help="the best trips and no guarantee: for public data, or your own eyes",
    )
    add(
        "--min-people",
        type=int,
        default=3,
        metavar="N",
        help="drop places whose noisy count of people is lower (default: 3)",
    )
    add_reading_options(parser)


def add_settings_option(parser: ArgumentParser, help: str) -> None:
    parser.add_argument(
        "--set", dest="settings", action="append", default=[], type=_setting, metavar="KEY=VALUE", help=help
    )


def _setting(text: str) -> tuple[str, Any]:
    """A key, and a number, true, false or else a name."""
    key, equals, value = (part.strip() for part in text.lower().partition("="))
    if not equals:
        raise ArgumentTypeError(f"write KEY=VALUE, such as width=32, not {text!r}")
    try:
        return key, json.loads(value)
    except ValueError:
        return key, value


def run(arguments: Namespace) -> None:
    with time_budget("Training", 60 * arguments.minutes) as show_time:
        from ..model.record import record_path
        from ..training.processes import rank
        from ..training.run import Progress
        from ..training.train import train

        def show(progress: Progress) -> None:
            loss = f"held-out loss {progress.losses[-1][2]:.3f}" if progress.losses else ""
            show_time(progress.seconds, progress.budget, loss)

        names = (
            "minutes",
            "recipe",
            "region",
            "seed",
            "network",
            "privacy",
            "epsilon",
            "delta",
            "min_people",
        )
        options = {name: getattr(arguments, name) for name in names}
        options |= {"settings": dict(arguments.settings), "profiles": dict(arguments.profiles)}
        model = train(
            arguments.files, arguments.output, progress=show, **options, **reading_options(arguments)
        )
    card, record = model.card, model.record
    if rank() or record is None:
        return
    lines = [
        f"Saved {arguments.output}: learned in {record.minutes:.1f} minutes from {record.trips:,} "
        f"{'simulated ' * card.simulated}trips by {record.people:,} people. "
        "Ids that share fixes or move together count as one person.",
        f"Modes: {', '.join(card.modes)}. Time zone: {card.timezone}.",
        card.guarantee,
    ]
    if card.protected:
        noisy = "That count of people has noise on purpose, as has every count in the model."
        kept = f"Share the folder, and keep {record_path(arguments.output).name}, which has the exact counts."
        lines += [f"{card.detail} {noisy}", f"{kept} `trajflow audit` checks it by attacks."]
    if card.network:
        profiles = ", ".join(f"{mode}={profile}" for mode, profile in card.profiles.items())
        lines.append(f"Profiles on the network: {profiles}; --profile corrects one. {card.network}.")
    print(*lines, sep="\n", file=sys.stderr)
