"""The paper's scores, and their paired forms, as one flat row."""

from ...data.dataset import TripDataset
from ...evaluation.distances import paired
from ...evaluation.neighbours import ExactNeighbourIndex
from ...evaluation.resampling import resample_dataset
from ...evaluation.scoring import describe_distances
from ...evaluation.statistics import SummaryStatistics

MEASURES = {"dtw": "dtw", "frechet": "continuous_frechet"}


class Scorer:
    def __init__(self, real: TripDataset) -> None:
        self.statistics, self.neighbours = (
            SummaryStatistics.of(real),
            ExactNeighbourIndex(resample_dataset(real)),
        )

    def __call__(self, trips: TripDataset, has_pairs: bool = True) -> dict[str, float]:
        """`has_pairs` says that each trip answers the request of the real one in the same row."""
        paths, row = resample_dataset(trips), SummaryStatistics.of(trips).density_divergences(self.statistics)
        for name, measure in MEASURES.items():
            distances = {"nearest": self.neighbours.nearest(paths, measure)[0]}
            if has_pairs:
                distances["paired"] = paired(paths, self.neighbours.paths, measure)
            for matching, km in distances.items():
                row |= {
                    f"{matching}_{name}_{figure}": value for figure, value in describe_distances(km).items()
                }
        return row
