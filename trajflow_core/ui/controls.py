"""The API's options, named by the labels of the app's controls. Controls take their labels from here."""

from collections.abc import Mapping
from dataclasses import replace

from ..errors import Advice, Option, TrajFlowError
from ..files import Summary

COLUMN_LABELS = {
    "lat": "Latitude column",
    "lon": "Longitude column",
    "time": "Time column",
    "date": "Date column",
    "user_id": "Person column",
    "trip_id": "Trip column",
    "mode": "Mode column",
    "geometry": "Geometry column",
    "times": "Column of a line's times",
    "start": "Start column",
    "end": "End column",
    "duration": "Duration column",
    "zone": "Time zone column",
    "accuracy": "Accuracy column",
    "valid": "Validity column",
}
READING_LABELS = {  # on the Data page
    "timezone": "Time zone",
    "source_timezone": "Source time zone",
    "source_date": "Day of bare times",
    "crs": "Coordinate system",
    "encoding": "Encoding",
    "layer": "Layer",
    "date_order": "Date order",
    "person_per": "With no ids, a person per",
    "modes": "How did they travel?",
    "stay_radius": "Stay radius, metres",
    "stay_minutes": "Stay, minutes",
    "gap_minutes": "Gap, minutes",
    "max_accuracy": "Worst accuracy, metres",
    "keep_invalid": "Keep invalid fixes",
    "trust_ids": "Trust the ids",
    "where": "Keep rows where",
    "dates": "Keep the dates",
    "modes_from": "Learn modes from",
    "network": "Network",
}
LABELS = {  # for training, generating and auditing
    "region": "Region",
    "recipe": "Recipe",
    "minutes": "Minutes",
    "privacy": "Who will see the trips",
    "epsilon": "Epsilon",
    "min_people": "Fewest people",
    "network": "Network",
    "seed": "Seed",
    "steps": "Steps",
    "guidance": "Guidance",
    "dates": "Date",
    "mode": "Mode",
    "depart": "Departure",
    "zones": "Zones",
    "hours": "Hours",
    "n": "Trips to generate",
    "total": "Total trips",
    "counts": "Counts",
    "close": "Closed roads",
    "places": "Places",
    "holdout": "Other people's trips",
}
AUDIENCES = {True: "Others", False: "Only me"}  # the choices for "privacy"
MODE_ANSWERS: dict[str | None, str] = {  # the choices for "modes"
    "infer": "Work it out from speeds",
    **{mode: f"All by {mode}" for mode in ("CAR", "BUS", "TRAIN", "BIKE", "WALK")},
    None: "As the file says, or unknown",
}


def with_controls(advice: Advice, labels: Mapping[str, str] = LABELS) -> Advice:
    """The advice without those of its options that the app has no control for."""
    return advice._replace(options=tuple(option for option in advice.options if _label(option, labels)))


def in_app_words(advice: Advice, labels: Mapping[str, str] = LABELS) -> str:
    """The advice as a sentence that names controls.

    >>> in_app_words(Advice("The dates are ambiguous.", (Option("date_order", "dmy"),)), READING_LABELS)
    'The dates are ambiguous. Use “Date order” set to dmy.'
    """
    return with_controls(advice, labels).spelled(lambda option: _label(option, labels))


def message_of(error: TrajFlowError | OSError) -> str:
    return in_app_words(error.advice) if isinstance(error, TrajFlowError) else str(error)


def with_app_remarks(summary: Summary) -> Summary:
    """The summary, with its remarks' options written into their text."""
    return replace(summary, remarks=[Advice(in_app_words(each, READING_LABELS)) for each in summary.remarks])


def _label(option: Option, labels: Mapping[str, str]) -> str:
    """Empty if there is no such control."""
    if option.name == "columns":
        roles = option.value or {}
        return " and ".join(f"“{COLUMN_LABELS[role]}”" for role in roles if role in COLUMN_LABELS)
    if option.name not in labels:
        return ""
    label, value = f"“{labels[option.name]}”", option.value
    if option.name == "privacy":
        value = f"“{AUDIENCES[value]}”"
    elif option.name == "modes" and value:
        value = f"“{MODE_ANSWERS.get(value, value)}”"
    elif isinstance(value, bool):
        return f"{label} turned {'on' if value else 'off'}"
    elif isinstance(value, Mapping):
        value = ", ".join(f"{column} is {wanted}" for column, wanted in value.items())
    return label if value is None else f"{label} set to {value}"
