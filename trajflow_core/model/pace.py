"""How travellers move along their routes: stops, slow stretches and fast ones.

A trip is cut into beats of at least 20 s. The speed of each, relative to the trip's mean, is drawn
from a log-linear model of the mode, the beats before it, the usual speed at that place, the hour,
and the pace still needed to arrive on time.
"""

from dataclasses import dataclass

import numpy as np
import torch

from .. import earth
from ..compiled import in_parallel, kernel
from ..harmonize.paths import Paths, distances_along, ground_distance
from ..ragged import offsets_of, row_of
from .atlas import Atlas
from .grid import code_at, find, key_of
from .journeys import Journeys

BEAT = 20.0  # seconds
BINS = 32  # of relative speed, even in its square root, which resolves stops
BINS_PER_ROOT = 12.0
CLUES = 7
QUANTILES = np.linspace(0.03, 0.97, 48)
MAX_BEATS = 400_000  # to learn from
FIT_STEPS = 150


@dataclass(frozen=True, eq=False)
class Pace:
    logits: np.ndarray  # (modes, CLUES, BINS values of the clue, BINS)
    intervals: np.ndarray  # (modes, QUANTILES) seconds between fixes

    @staticmethod
    def learn(
        paths: Paths,
        time: np.ndarray,
        journeys: Journeys,
        weight: np.ndarray,
        atlas: Atlas,
        random: np.random.Generator,
    ) -> "Pace":
        modes = journeys.mode.max() + 1
        order = random.permutation(len(paths))
        places = (*atlas.index, atlas.speed.astype(np.float32))
        trip, clues, bins = _observe(
            order, paths.points, paths.offsets, time, journeys.mode, journeys.hour, places
        )
        rows = (journeys.mode[trip, None] * CLUES + np.arange(CLUES)) * BINS + clues
        # A long trip counts for less than its beats, or a few journeys would set the pace of all.
        weight = (weight / np.sqrt(np.bincount(trip, minlength=len(paths)).clip(1)))[trip]
        logits = _fit(rows, bins, weight, modes * CLUES * BINS).reshape(modes, CLUES, BINS, BINS)
        gaps = np.delete(np.diff(time), paths.offsets[1:-1] - 1)
        mode = np.repeat(journeys.mode, np.diff(paths.offsets) - 1)
        return Pace(logits, np.stack([np.quantile(gaps[mode == m], QUANTILES) for m in range(modes)]))

    def clock(
        self, mode: np.ndarray, duration: np.ndarray, interval: float | None, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Seconds from departure of each fix, at the data's rhythm or a given interval, and offsets."""
        intervals = self.intervals if interval is None else np.full_like(self.intervals, interval)
        intervals = (
            np.where(intervals >= 1, np.round(intervals), intervals) if interval is None else intervals
        )
        return _tick(intervals, mode, duration, random)

    def progress(
        self,
        routes: Paths,
        journeys: Journeys,
        seconds: np.ndarray,
        offsets: np.ndarray,
        atlas: Atlas,
        random: np.random.Generator,
    ) -> np.ndarray:
        """The share of its route covered at each fix. `journeys` have their durations."""
        beat = np.maximum(self.intervals[:, len(QUANTILES) // 2], BEAT)[journeys.mode]
        beats = offsets_of(np.maximum(np.round(journeys.duration / beat), 1))
        progress = np.empty(len(seconds))
        places = (*atlas.index, atlas.speed.astype(np.float32))
        trips = (routes.points, routes.offsets, journeys.mode, journeys.hour)
        in_parallel(
            _move,
            len(routes),
            *trips,
            places,
            self.logits,
            random.random(beats[-1]),
            beats,
            seconds,
            offsets,
            progress,
        )
        return progress


def _fit(rows: np.ndarray, bins: np.ndarray, weight: np.ndarray, size: int) -> np.ndarray:
    table = torch.zeros(size, BINS, requires_grad=True)
    optimizer = torch.optim.Adam([table])
    generator = torch.Generator().manual_seed(0)
    clues, answers = torch.as_tensor(rows), torch.as_tensor(bins)
    for step, batch in enumerate(
        torch.multinomial(torch.as_tensor(weight), FIT_STEPS * 4096, True, generator=generator).split(4096)
    ):
        optimizer.param_groups[0]["lr"] = 0.15 * (1 - step / FIT_STEPS)
        logits = torch.nn.functional.embedding(clues[batch], table).sum(dim=1)
        loss = torch.nn.functional.cross_entropy(logits, answers[batch]) + table.square().sum() * 0.1 / len(
            bins
        )
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return table.detach().numpy()


@kernel
def _bin(relative: float) -> int:
    return int(min(BINS - 1, np.sqrt(max(relative, 0.0)) * BINS_PER_ROOT))


@kernel
def _clues(
    out: np.ndarray,
    speed: float,
    hour: float,
    previous: float,
    recent: float,
    covered: float,
    elapsed: float,
    beat: float,
    usual: float,
) -> None:
    """What is known before a beat. `covered`, `elapsed` and the `beat` itself are shares of the trip."""
    left = (1 - elapsed) / beat
    out[0] = min(_bin(previous), BINS - 2) if elapsed > 0 else BINS - 1
    out[1] = _bin(recent)
    needed = (1 - covered) / (1 - elapsed)
    out[2] = _bin(needed) // 2 + (BINS // 2 if left < 3.5 else 0) if left > 1.5 else 0
    out[3] = min(_bin(usual / speed), BINS - 2) if usual > 0 else BINS - 1
    out[4] = min(BINS - 1, max(0, int(4 * np.log(speed) + 12)))
    out[5] = int(hour) // 3
    out[6] = min(BINS - 1, int(3 * np.log(left + 1)))


@kernel
def _usual_speed(path: np.ndarray, along: np.ndarray, share: float, mode: int, places: tuple) -> float:
    """The atlas's speed for a mode, at a share of the way along a path; 0 where it has none."""
    slots, tiles, speeds = places
    target = min(share, 1.0) * along[-1]
    i = min(max(np.searchsorted(along, target), 1), len(path) - 1)
    code = code_at(
        path[i - 1] + (path[i] - path[i - 1]) * ((target - along[i - 1]) / max(along[i] - along[i - 1], 1e-9))
    )
    for level in (2, 4):
        row = find(slots, tiles, key_of(code, level, mode + 1))
        if row >= 0:
            return speeds[row]
    return 0.0


@kernel
def _observe(
    order: np.ndarray,
    points: np.ndarray,
    offsets: np.ndarray,
    time: np.ndarray,
    modes: np.ndarray,
    hours: np.ndarray,
    places: tuple,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Trip, clues and speed bin of real beats."""
    trips, clues, bins = (
        np.empty(MAX_BEATS, np.int64),
        np.empty((MAX_BEATS, CLUES), np.int64),
        np.empty(MAX_BEATS, np.int64),
    )
    count = 0
    for trip in order:
        beats = [offsets[trip]]
        for i in range(offsets[trip] + 1, offsets[trip + 1]):
            if time[i] - time[beats[-1]] >= 0.9 * BEAT or i == offsets[trip + 1] - 1:
                beats.append(i)
        path, seconds = points[np.array(beats)], time[np.array(beats)] - time[beats[0]]
        along = distances_along(path)
        speed = _mean_speed(path, along, seconds[-1])
        previous = recent = 1.0
        for i in range(min(len(path) - 1, MAX_BEATS - count)):
            covered, elapsed, beat = (
                along[i] / max(along[-1], 1e-9),
                seconds[i] / seconds[-1],
                1 / (len(path) - 1),
            )
            usual = _usual_speed(path, along, covered + beat / 2, modes[trip], places)
            _clues(clues[count], speed, hours[trip], previous, recent, covered, elapsed, beat, usual)
            previous = (
                (along[i + 1] - along[i]) / max(along[-1], 1e-9) * seconds[-1] / (seconds[i + 1] - seconds[i])
            )
            recent += 0.25 * (previous - recent)
            trips[count], bins[count] = trip, _bin(previous)
            count += 1
    return trips[:count], clues[:count], bins[:count]


@kernel
def _mean_speed(path: np.ndarray, along: np.ndarray, duration: float) -> float:
    return max(along[-1] * ground_distance(path[0], path[0] + 1) / duration, 1e-3)


@kernel
def _tick(
    intervals: np.ndarray, modes: np.ndarray, durations: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    seconds, offsets = [0.0][:0], np.zeros(len(modes) + 1, np.int64)
    for trip in range(len(modes)):
        choices, now = intervals[modes[trip]], 0.0
        while now == 0 or now < durations[trip] - choices[0] / 2:
            seconds.append(now)
            now += choices[int(random.random() * len(choices))]
        seconds.append(durations[trip])
        offsets[trip + 1] = len(seconds)
    return np.array(seconds), offsets


@kernel
def _move(
    start: int,
    stop: int,
    points: np.ndarray,
    bounds: np.ndarray,
    modes: np.ndarray,
    hours: np.ndarray,
    places: tuple,
    logits: np.ndarray,
    chances: np.ndarray,
    beats: np.ndarray,
    seconds: np.ndarray,
    offsets: np.ndarray,
    progress: np.ndarray,
) -> None:
    clues, odds = np.empty(CLUES, np.int64), np.empty(BINS)
    for trip in range(start, stop):
        path, count, duration = (
            points[bounds[trip] : bounds[trip + 1]],
            beats[trip + 1] - beats[trip],
            seconds[offsets[trip + 1] - 1],
        )
        along = distances_along(path)
        speed = _mean_speed(path, along, duration)
        covered = np.zeros(count + 1)
        previous = recent = 1.0
        for i in range(count):
            usual = _usual_speed(path, along, covered[i] + 0.5 / count, modes[trip], places)
            _clues(clues, speed, hours[trip], previous, recent, covered[i], i / count, 1 / count, usual)
            total = 0.0
            for b in range(BINS):
                logit = 0.0
                for clue in range(CLUES):
                    logit += logits[modes[trip], clue, clues[clue], b]
                total += np.exp(logit)
                odds[b] = total
            chance, b = chances[beats[trip] + i] * total, 0
            while b < BINS - 1 and odds[b] <= chance:
                b += 1
            below = odds[b - 1] if b else 0.0
            previous = ((b + (chance - below) / (odds[b] - below)) / BINS_PER_ROOT) ** 2 + 1e-9
            recent += 0.25 * (previous - recent)
            covered[i + 1] = covered[i] + previous / count
        for fix in range(offsets[trip], offsets[trip + 1]):
            at = seconds[fix] / duration * count
            i = min(int(at), count - 1)
            progress[fix] = (covered[i] + (at - i) * (covered[i + 1] - covered[i])) / covered[-1]
