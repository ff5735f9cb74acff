"""What no command writes over, even if told to overwrite: its own inputs, and the files of a model."""

from argparse import Namespace
from pathlib import Path

from ..errors import TrajFlowError

INPUTS = (
    "model",
    "like",
    "requests",
    "od_matrix",
    "zones",
    "close",
    "counts",
    "places",
    "modes_from",
    "network",
    "real",
    "generated",
    "train",
    "holdout",
    "test",
)


def check_overwriting(arguments: Namespace) -> None:
    given = vars(arguments)
    named = {name: Path(given[name]).expanduser() for name in INPUTS if given.get(name)}
    files = [path.expanduser() for path in given.get("files", [])]
    output = given.get("output") or given.get("html")
    if not output or not output.exists():
        return
    if _is_among(output, [*files, *named.values()]):
        raise TrajFlowError(f"{output} is also an input, and writing it would lose the original.")
    if given.get("html") or output.is_dir():  # neither is ever read as trips
        return
    if (arrays := [*output.parent.glob("arrays-*.safetensors")]) and _is_among(
        output, [*arrays, *output.parent.glob("network-*.parquet"), output.with_name("model.json")]
    ):
        raise TrajFlowError(f"{output} is part of a model, which writing it would destroy.")

    from ..files.exports.marks import metadata_in

    for folder in [*files, *(path for name, path in named.items() if name != "model")]:
        # Only `prepare` passes over its earlier output.
        if _is_among(output, [*folder.rglob("*")]) and not (folder in files and metadata_in(output)):
            unmarked = ", and nothing in it shows that TrajFlow wrote it" * (folder in files)
            raise TrajFlowError(
                f"{output} is in the input folder {folder}{unmarked}. "
                "Writing it could lose an original: name an output outside that folder."
            )


def _is_among(output: Path, paths: list[Path]) -> bool:
    return any(path.exists() and output.samefile(path) for path in paths)
