"""Measure what a model gives away about the people whom it learned from."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from ..errors import TrajFlowError
from ..runtime.atomic import replacing
from .flags import as_flag
from .options import add_reading_options, reading_options
from .progress import progress


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model's folder, or a file of generated trips")
    add("train", metavar="TRAIN", help="the trips that the model was trained on")
    add(
        "holdout",
        nargs="?",
        metavar="HOLDOUT",
        help="other people's trips (default: split TRAIN by person, and attack models trained like MODEL)",
    )
    add("--minutes", type=float, default=10, help="time budget of the whole audit (default: 10)")
    add("--json", action="store_true", help="print every figure as JSON")
    add("--html", type=html_path, metavar="REPORT", help="also write a page for a data-protection officer")
    add_reading_options(parser)


def html_path(text: str) -> Path:
    """So that a slip cannot write the page over a file of trips."""
    if Path(text).suffix.lower() not in (".html", ".htm"):
        raise ArgumentTypeError(f"end the report's name in .html, unlike {text}")
    return Path(text)


def run(arguments: Namespace) -> None:
    from .. import audit
    from ..auditing.html import privacy_html

    # Before the work, so that a page that cannot be written does not cost the whole budget.
    if arguments.html:
        _check_report(arguments.html, Path(arguments.model))
    inputs = arguments.model, arguments.train, arguments.holdout
    with progress(f"Auditing, for up to {arguments.minutes:g} minutes or one round of attacks"):
        result = audit(*inputs, minutes=arguments.minutes, **reading_options(arguments))
    print(result.to_json(as_flag) if arguments.json else result.spelled(as_flag))
    if arguments.html:
        with replacing(arguments.html) as scratch:
            scratch.write_text(privacy_html(result), encoding="utf-8")
        print(f"Wrote {arguments.html}.", file=sys.stderr)
    if result.is_past_a_limit:
        raise TrajFlowError(result.headline)


def _check_report(page: Path, model: Path) -> None:
    from ..model.storage import check_writable

    if page.resolve().is_relative_to(model.resolve()):
        raise TrajFlowError(
            f"An audit's figures are exact, so they must not be shared with the model. Write {page.name} "
            "outside its folder."
        )
    check_writable(page.resolve().parent)
