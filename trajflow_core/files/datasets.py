"""Public data sets. This is the only code that uses the internet."""

import hashlib
import http.client
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from ..data.trips import Trips
from ..errors import TrajFlowError
from ..runtime.atomic import replacing
from .reading import prepare_batches
from .sources.unpacking import unpacked
from .summary import Summary

MAX_DOWNLOAD_BYTES = 4 * 2**30
TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Dataset:
    name: str
    title: str
    licence: str
    url: str
    sha256: str
    member: str | None = None  # the one file to read, if the archive holds others


DATASETS = {
    "geolife": Dataset(
        "geolife",
        "GeoLife GPS Trajectories 1.3, by Microsoft Research Asia (Zheng et al.)",
        "Microsoft Research licence: non-commercial use only, and neither the data nor works derived from it "
        "may be passed on.",
        "https://download.microsoft.com/download/F/4/8/F4894AA5-FDBC-481E-9285-D5F8C4C4F039/"
        "Geolife%20Trajectories%201.3.zip",
        "1107c5ac064d0a23c8d021a8736a77e53abc75b227062e6260342c6a8d86bdb6",
    ),
    "porto": Dataset(
        "porto",
        "Porto taxi trips, ECML/PKDD 2015 challenge, from the UCI Machine Learning Repository",
        "Creative Commons Attribution 4.0 (CC BY 4.0): credit the source.",
        "https://archive.ics.uci.edu/static/public/339/"
        "taxi+service+trajectory+prediction+challenge+ecml+pkdd+2015.zip",
        "a33e2a5e145607ae2bad0db5d21b7548c88b7e0f9db1ce15839f24c4c61f8c76",
        member="train.csv",
    ),
}


def fetch(dataset: Dataset, folder: Path) -> tuple[Iterator[Trips], Summary]:
    """The data set's trips. Its archive is kept in the folder, and downloaded only if it is not there."""
    archive = folder / f"{dataset.name}.zip"
    if archive.exists():
        _verify(archive, dataset, f"{archive} is not the expected file; delete it to download it again")
    else:
        with replacing(archive) as scratch:
            _download(dataset, scratch, archive)
            _verify(scratch, dataset, "The download is damaged or has changed, and was discarded")
    if dataset.member is None:
        return prepare_batches(archive)
    with unpacked(archive) as files:
        return prepare_batches([file.path for file in files if file.path.name == dataset.member])


def _download(dataset: Dataset, scratch: Path, archive: Path) -> None:
    try:
        with (
            urllib.request.urlopen(dataset.url, timeout=TIMEOUT_SECONDS) as response,
            scratch.open("wb") as file,
            tqdm(desc=archive.name, total=response.length, unit="B", unit_scale=True) as progress,
        ):
            while block := response.read(2**20):
                progress.update(file.write(block))
                if file.tell() > MAX_DOWNLOAD_BYTES:
                    raise OSError(f"it is over {MAX_DOWNLOAD_BYTES // 2**30} GB")
    except (OSError, http.client.HTTPException) as error:
        raise TrajFlowError(
            f"Cannot download {dataset.name} ({error}). To do it by hand, download\n  {dataset.url}\n"
            f"save it as {archive}, and try again."
        ) from None


def _verify(path: Path, dataset: Dataset, problem: str) -> None:
    with path.open("rb") as file:
        found = hashlib.file_digest(file, "sha256").hexdigest()
    if found != dataset.sha256:
        raise TrajFlowError(
            f"{problem} (its checksum is {found}, not {dataset.sha256}). "
            f"A copy that you trust from {dataset.url} can be prepared like any other input."
        )
