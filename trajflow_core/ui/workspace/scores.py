"""Each model's scores from when it was last judged, kept apart so that its folder stays as trained."""

from typing import Any

from ...data.requests import Requests
from ...data.trips import Trips
from ...evaluation import evaluate
from ...evaluation.score_table import score_table
from . import home, models, read_json, regions, splits, write_json

SAVED_SCORES = ["Density 200 m", "Length", "Duration", "Fréchet km"]
BASIS, BEFORE_NAME = "Scored on", " trips of "


def read(name: str) -> dict[str, Any]:
    return read_json(models.file_about(name, "scores"))


def measure(judged: splits.Judged, data: str, trips: Trips) -> None:
    real, _, unchecked = splits.trips_to_judge(data, trips, regions.Region(None), [judged])
    report = evaluate(real, judged.model.generate(Requests.like(real)))
    figures = score_table({"": report}).iloc[0].reindex(SAVED_SCORES)
    basis = f"{len(real):,} {'possibly seen' if unchecked else 'unseen'}{BEFORE_NAME}{data}"
    write_json(models.file_about(judged.name, "scores"), {**figures, BASIS: basis})


def follow_data(name: str, new_name: str | None) -> None:
    """When the data that they were measured on is renamed, or with no new name, deleted."""
    for path in (home() / "scores").glob("*.json"):
        count, _, data = (saved := read_json(path))[BASIS].partition(BEFORE_NAME)
        if data == name and new_name:
            write_json(path, saved | {BASIS: f"{count}{BEFORE_NAME}{new_name}"})
        elif data == name:
            path.unlink()
