"""Files from the user, uploaded or named by a path. The readers take them as paths."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from ..errors import TrajFlowError
from ..files.sources.folders import File, files_under
from .markdown import escaped
from .memory import ask, remembered
from .workspace import typed_path

ZONE_FORMATS = "GeoJSON, GeoPackage, GeoParquet or a zipped shapefile"
NETWORK_FORMATS = (
    "A public map of streets and railways: an OpenStreetMap extract (.osm.pbf or .osm), or a file of lines."
)

Source = UploadedFile | Path


def ask_uploads(label: str, key: str, **options: Any) -> list[UploadedFile]:
    """Files move from the uploader to the tab's memory, since an uploader cannot be given them again."""
    state, counter = st.session_state, f"uploads to {key}"
    if new := state.get(f"{key} {state.setdefault(counter, 0)}"):
        remembered()[key] = [*remembered().get(key, []), *new] if isinstance(new, list) else [new]
        state[counter] += 1  # which empties the uploader
    with st.container(gap="xxsmall"):
        st.file_uploader(label, key=f"{key} {state[counter]}", **options)
        if files := remembered().get(key, []):
            names = files[0].name + f" and {len(files) - 1:,} more" * (len(files) > 1)
            remove: dict[str, Any] = {"on_click": remembered().pop, "args": [key, None], "type": "tertiary"}
            st.button(f":green-badge[Uploaded] Remove **{escaped(names)}**", f"remove {key}", **remove)
    return files


def ask_upload(label: str, key: str | None = None, **options: Any) -> UploadedFile | None:
    return next(iter(ask_uploads(label, key or label, **options)), None)


def ask_sources(label: str, path_label: str, key: str, **options: Any) -> list[Source]:
    """The uploads, or else the path."""
    left, right = st.columns(2)
    with left:
        uploads = ask_uploads(label, key, **options)
    hint = "Remove the upload to use this." if uploads else "Better for large files."
    typed = ask(right.text_input, path_label, "", f"{key} path", help=hint, disabled=bool(uploads))
    return [*uploads] or [typed_path(typed)] * bool(typed.strip())


def ask_network(key: str) -> Source | None:
    path_label = "Or name the network's file on this computer"
    return next(
        iter(ask_sources("Network: an OpenStreetMap file (optional)", path_label, key, help=NETWORK_FORMATS)),
        None,
    )


def version_of(*sources: Source | None) -> int:
    """It changes when any file does, at any depth of a folder."""
    facts: list[object] = []
    for source in filter(None, sources):
        if isinstance(source, UploadedFile):
            facts.append(source.file_id)
        elif source.exists():
            for file in files_under(File(source, str(source), asked_for=True)):
                facts.append((file.name, (status := file.path.stat()).st_size, status.st_mtime_ns))
        else:
            facts.append(source)
    return hash(tuple(facts))


@contextmanager
def on_disk(*sources: Source | None) -> Iterator[list]:
    """A path for each file, or None for none, until the block ends. Messages name an upload alone."""
    with TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(number)) for number in range(len(sources))]  # as names may repeat
        try:
            yield [
                _written(source, folder) if isinstance(source, UploadedFile) else source
                for source, folder in zip(sources, folders, strict=True)
            ]
        except TrajFlowError as error:
            message = error.text
            for folder in folders:
                message = message.replace(f"{folder}{os.sep}", "")
            raise TrajFlowError(message, *error.options) from None


def _written(upload: UploadedFile, folder: Path) -> Path:
    folder.mkdir()
    (path := folder / Path(upload.name).name).write_bytes(upload.getvalue())
    return path
