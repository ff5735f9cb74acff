"""The paper's scores, and their paired forms, as one flat row."""

from ...data.trips import Trips
from ...evaluation import spread
from ...evaluation.census import Census
from ...evaluation.distances import Neighbours, paired
from ...evaluation.paths import paths_of

MEASURES = {"dtw": "dtw", "frechet": "continuous_frechet"}


class Scorer:
    def __init__(self, real: Trips) -> None:
        self.census, self.neighbours = Census.of(real), Neighbours(paths_of(real))

    def __call__(self, trips: Trips, answers: bool = True) -> dict[str, float]:
        """`answers` says that each trip answers the request of the real one in the same row."""
        paths, row = paths_of(trips), Census.of(trips).density_gaps(self.census)
        for name, measure in MEASURES.items():
            distances = {"nearest": self.neighbours.nearest(paths, measure)[0]}
            if answers:
                distances["paired"] = paired(paths, self.neighbours.paths, measure)
            for matching, km in distances.items():
                row |= {f"{matching}_{name}_{figure}": value for figure, value in spread(km).items()}
        return row
