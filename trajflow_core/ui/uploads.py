"""Uploaded files as paths, which is what the readers take."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from streamlit.runtime.uploaded_file_manager import UploadedFile

from ..errors import TrajFlowError

ZONE_FORMATS = "GeoJSON, GeoPackage, GeoParquet or a zipped shapefile"


@contextmanager
def on_disk(*uploads: UploadedFile | None) -> Iterator[list]:
    """A path for each file, or None for none, until the block ends. Messages name the file alone."""
    with TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(number)) for number in range(len(uploads))]  # as names may repeat
        try:
            yield [
                upload and _written(upload, folder) for upload, folder in zip(uploads, folders, strict=True)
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
