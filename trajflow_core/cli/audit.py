"""Measure what a model gives away about the people whom it learned from."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from ..runtime.atomic import replacing
from .flags import as_flag
from .options import add_reading_options, reading_options


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model's folder, or a file of generated trips")
    add("train", metavar="TRAIN", help="the trips that the model was trained on")
    add(
        "holdout",
        nargs="?",
        metavar="HOLDOUT",
        help="other people's trips (default: those whom training set aside)",
    )
    add("--json", action="store_true", help="print every figure as JSON")
    add("--html", type=html_path, metavar="REPORT", help="also write a page to share, with no trip or place")
    add_reading_options(parser)


def html_path(text: str) -> Path:
    """So that a slip cannot write the page over a file of trips."""
    if Path(text).suffix.lower() not in (".html", ".htm"):
        raise ArgumentTypeError(f"end the report's name in .html, unlike {text}")
    return Path(text)


def run(arguments: Namespace) -> None:
    from .. import audit
    from ..auditing.html import privacy_html

    result = audit(arguments.model, arguments.train, arguments.holdout, **reading_options(arguments))
    print(result.to_json(as_flag) if arguments.json else result.spelled(as_flag))
    if arguments.html:
        with replacing(arguments.html) as scratch:
            scratch.write_text(privacy_html(result), encoding="utf-8")
