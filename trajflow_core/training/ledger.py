"""A run's noisy releases, kept so that noise is drawn once: across processes, and when the run resumes."""

from collections.abc import Callable
from pathlib import Path

import safetensors
import safetensors.numpy

from ..privacy.accountant import ReleaseArrays
from ..runtime.atomic import replacing
from . import processes
from .run import metadata_of


class Ledger:
    def __init__(self, path: Path | None, identity: str) -> None:
        """Releases that a run of the same `identity` left at `path` are taken up."""
        self.path, self.identity = path, identity
        is_own = path is not None and metadata_of(path).get("identity") == identity
        self.arrays: ReleaseArrays = safetensors.numpy.load(path.read_bytes()) if path and is_own else {}

    def __call__(self, name: str, draw: Callable[[], ReleaseArrays]) -> ReleaseArrays:
        if processes.rank() == 0 and not self._release(name):
            self.arrays |= {f"{name}/{part}": array for part, array in draw().items()}
            if self.path:  # before anything is made from it
                # The identity has an exact fingerprint of the trips.
                with replacing(self.path, private=True) as scratch:
                    safetensors.numpy.save_file(
                        self.arrays, scratch, {"identity": self.identity, "trajflow": "releases"}
                    )
        return safetensors.numpy.load(processes.broadcast_bytes(safetensors.numpy.save(self._release(name))))

    def _release(self, name: str) -> ReleaseArrays:
        return {
            key.removeprefix(f"{name}/"): array
            for key, array in self.arrays.items()
            if key.startswith(f"{name}/")
        }
