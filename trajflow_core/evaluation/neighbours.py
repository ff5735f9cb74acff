"""The exact nearest of many resampled trips, by any of the distances.

Paths that are alike form a block. Lower bounds rule out whole blocks and then single paths, the quickest
bound first, and leave only a few to measure.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ..runtime.compiled import kernel
from ..runtime.parallel import THREADS, in_slices
from .distances import DTW, MEASURES, distance
from .lower_bounds import (
    STEP,
    bounds_from_summaries,
    dtw_bound_from_means,
    oriented_boxes,
    piece_means,
    points_rule_out,
    summaries_of,
)

BLOCK = 64  # paths


class Blocks(NamedTuple):
    """Paths and blocks lie along the last axis of summaries, to be scanned in vector registers."""

    rows: np.ndarray  # (blocks, BLOCK), among the paths
    summaries: np.ndarray  # (blocks, summary, BLOCK)
    least: np.ndarray  # (summary, blocks)
    most: np.ndarray
    means: np.ndarray  # (blocks, BLOCK, 3, pieces)


class ExactNeighbourIndex:
    def __init__(self, paths: np.ndarray) -> None:
        self.paths, self.tree = paths, KDTree(_tree_keys(paths), BLOCK // 2)
        rows = np.pad(self.tree.indices, (0, -len(paths) % BLOCK), "edge").reshape(-1, BLOCK)
        summaries = summaries_of(paths)[rows].transpose(0, 2, 1).copy()
        ranges = summaries.min(axis=2).T.copy(), summaries.max(axis=2).T.copy()
        self.blocks = Blocks(rows, summaries, *ranges, piece_means(paths)[rows])

    def nearest(self, paths: np.ndarray, measure: str) -> tuple[np.ndarray, np.ndarray]:
        """For each path, the distance to its nearest neighbour, and which one that is."""
        guesses = self.tree.query(_tree_keys(paths), eps=1, workers=THREADS)[1]
        own = paths, summaries_of(paths), oriented_boxes(paths), guesses
        found = in_slices(_nearest, len(paths), *own, self.paths, self.blocks, MEASURES.index(measure))
        distances, rows = zip(*found, strict=True)
        return np.concatenate(distances), np.concatenate(rows)


def _tree_keys(paths: np.ndarray) -> np.ndarray:
    """(paths, 12): four points of each path."""
    return paths[..., np.linspace(0, paths.shape[2] - 1, 4).astype(int)].reshape(len(paths), -1)


@kernel
def _nearest(
    start: int,
    stop: int,
    paths: np.ndarray,
    summaries: np.ndarray,
    boxes: np.ndarray,
    guesses: np.ndarray,
    others: np.ndarray,
    blocks: Blocks,
    measure: int,
) -> tuple[np.ndarray, np.ndarray]:
    distances, rows = np.empty(stop - start), np.empty(stop - start, np.int64)
    is_dtw, points = measure == DTW, min(paths.shape[2], others.shape[2])
    for row in range(start, stop):
        path, summary, box, nearest = paths[row], summaries[row], boxes[row], guesses[row]
        best = distance(path, others[nearest], measure, np.inf)
        block_bounds = bounds_from_summaries(summary, blocks.least, blocks.most, is_dtw, points)
        open_blocks = np.flatnonzero(block_bounds < best)
        for block in open_blocks[np.argsort(block_bounds[open_blocks])]:
            if block_bounds[block] >= best:
                break
            members, own, means = blocks.rows[block], blocks.summaries[block], blocks.means[block]
            bounds = bounds_from_summaries(summary, own, own, is_dtw, points)
            for place in range(BLOCK):
                other = members[place]
                if bounds[place] >= best or other == nearest:
                    continue
                if is_dtw and dtw_bound_from_means(box, means, place, others.shape[2]) >= best:
                    continue
                if not points_rule_out(path, others[other], summary[STEP], own[STEP, place], measure, best):
                    found = distance(path, others[other], measure, best)
                    if found < best:
                        best, nearest = found, other
        distances[row - start], rows[row - start] = best, nearest
    return distances, rows
