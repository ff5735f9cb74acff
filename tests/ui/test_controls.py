"""The app names an option by its control's label."""

from dataclasses import fields

import pytest

from trajflow_core import Advice, Option, Requests, TrajFlowError
from trajflow_core.files import Summary
from trajflow_core.files.options import ReadingOptions
from trajflow_core.ui.choices import ChosenModel
from trajflow_core.ui.controls import READING_LABELS, in_app_words, message_of, with_app_remarks
from trajflow_core.ui.generate.results import Generation
from trajflow_core.ui.uploads import on_disk


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([Option("date_order", "dmy", "for 1 February")], " Use “Date order” set to dmy for 1 February."),
        (
            [Option("columns", {"lat": "NAME", "lon": "NAME"})],
            " Use “Latitude column” and “Longitude column”.",
        ),
        ([Option("scheduler"), Option("crs")], " Use “Coordinate system”."),
        ([Option("scheduler")], ""),
        ([Option("where", {"occupied": "1"})], " Use “Keep rows where” set to occupied is 1."),
    ],
)
def test_options_become_labels_and_those_with_no_control_are_left_out(options, words):
    advice = Advice("Cause.", tuple(options))
    assert in_app_words(advice, READING_LABELS) == f"Cause.{words}"
    assert with_app_remarks(Summary(remarks=[advice])).to_dict()["remarks"] == [f"Cause.{words}"]


def test_every_option_of_reading_has_a_control():
    assert {field.name for field in fields(ReadingOptions)} - READING_LABELS.keys() == {
        "columns",
        "exclude",
        "scheduler",
    }


def test_an_error_about_an_upload_keeps_its_options():
    with pytest.raises(TrajFlowError) as raised, on_disk():
        raise TrajFlowError("Too few people.", Option("min_people", 1))
    assert message_of(raised.value) == "Too few people. Use “Fewest people” set to 1."


def test_cached_trips_are_told_apart_by_their_requests_and_counts():
    def key(modes, counts):
        return Generation(ChosenModel("", "", None), Requests.of(mode=modes).repeat(counts), None).key

    asked = [(["CAR", "BUS"], [1, 2]), (["CAR", "BUS"], [2, 1]), (["BUS", "CAR"], [1, 2])]
    assert len({key(*each) for each in asked * 2}) == 3
