"""Requests that cannot be met, and those that are far beyond the data."""

from dataclasses import replace

import numpy as np
import pytest
import shapely
from town import MONDAY, assemble, degrees, drive, journey

from trajflow_core import Requests, TrajFlowError, load_model
from trajflow_core.geo import earth, grid
from trajflow_core.model import sampler
from trajflow_core.model.reach import Reach

TOKYO, OSAKA, NAHA, PACIFIC = (35.681, 139.767), (34.702, 135.496), (26.212, 127.679), (33.0, 141.0)
SHIMONOSEKI, KOKURA, NIIGATA, SADO = (33.97, 130.94), (33.87, 130.88), (37.91, 139.06), (38.02, 138.37)


@pytest.fixture(scope="module")
def japan():
    return load_model("japan")


def between(origin, destination, **columns):
    names = "origin_lat", "origin_lon", "destination_lat", "destination_lon"
    return Requests.of(**dict(zip(names, (*origin, *destination), strict=True)), **columns)


@pytest.mark.parametrize(
    ("requests", "reason"),
    [
        (
            between(TOKYO, OSAKA, mode="train", duration=132, row=[7]),
            r"Row 7: 403\.\d km .* 10,99\d km/h.* TRAIN",
        ),
        (between(TOKYO, OSAKA, mode="WALK", duration=7200), "202 km/h, and WALK averages at most"),
        (between(TOKYO, OSAKA, duration=600), "TRAIN averages at most 500 km/h"),
        (between(TOKYO, NAHA, mode="CAR"), "sea lies between .* for CAR"),
        (between(NIIGATA, SADO, mode="WALK"), "sea lies between .* for WALK"),
        (between(TOKYO, NAHA), "no way across for any of its modes"),
        (between(TOKYO, PACIFIC, mode="BIKE"), "destination is out at sea"),
    ],
)
def test_the_impossible_is_refused_with_the_reason(japan, requests, reason):
    with pytest.raises(TrajFlowError, match=reason):
        japan.stream(requests)
    japan.stream(replace(requests, real=True))  # real trips are answered whatever their GPS says


@pytest.mark.parametrize(
    "requests",
    [between(TOKYO, OSAKA, mode="TRAIN", duration=8500), between(SHIMONOSEKI, KOKURA, mode="WALK")],
    ids=["a bullet train", "a narrow strait"],
)
def test_the_possible_is_not(japan, requests):
    assert japan.stream(requests)


def test_the_data_can_show_a_way_across_the_sea_and_boats_need_none(japan):
    def modes(card, recipe):
        way = Reach(card, recipe).overland(*earth.to_plane(*np.transpose([NIIGATA, SADO]))[:, None])
        return list(np.array(card.modes)[way[0]])

    demand, bike = japan.recipe.demand, japan.modes.index("BIKE")
    origin, destination = grid.key_of(
        grid.codes_at(earth.to_plane(*np.transpose([NIIGATA, SADO]))), 2, 2 * bike
    )
    ferried = replace(demand, origin_keys=np.array([origin]), destination_keys=np.array([destination]))
    assert modes(japan.card, replace(japan.recipe, demand=ferried, links=None)) == ["BIKE"]
    renamed = replace(japan.card, modes=["BIKE", "BUS", "CAR", "FERRY", "WALK"], profiles={})
    assert modes(renamed, replace(japan.recipe, links=None)) == ["FERRY"]


def test_zones_are_as_near_as_their_nearest_parts(model):
    (south, north), (west, east) = degrees([0, 3000 + 3000j])
    middle = (west + east) / 2
    zones = {"west": shapely.box(west, south, middle, north), "east": shapely.box(middle, south, east, north)}
    assert model.stream(
        Requests.of(zones, origin_zone="west", destination_zone="east", mode="WALK", duration=60)
    )


def test_only_possible_modes_and_ends_are_drawn(model):
    assert set(model.generate(journey(0, 300, 50, duration=30)).table["mode"]) == {"CAR"}
    trips = model.generate(Requests.of(duration=[128]).repeat(100))
    metres = earth.distance(
        *(axis[end] for end in (trips.first, trips.last) for axis in (trips.lat, trips.lon))
    )
    assert (metres / 128 <= model.recipe.speed.top_speed[(trips.table["mode"] == "WALK").astype(int)]).all()
    with pytest.raises(TrajFlowError, match="no trip that is short enough"):
        model.generate(Requests.of(duration=[2]))


@pytest.mark.parametrize(
    ("requests", "warning"),
    [
        (
            journey(0, 9000, 3, mode="WALK"),
            "3 of these trips are far beyond the data: up to 9.0 km, where WALK",
        ),
        (
            journey(0, 3000, mode="CAR", duration=100),
            "1 of these trips is far beyond the data: up to 108 km/h",
        ),
        (journey(0, 3000, mode="CAR", duration=400), None),
        (journey(0, 3000), None),
        (
            Requests.like(assemble([drive([0, 9000], MONDAY, 900, np.random.default_rng(0))], "WALK", "a")),
            None,
        ),
    ],
)
def test_a_request_far_beyond_the_data_is_said_to_be_so(model, requests, warning):
    said = [advice.text for advice in model.advice(model.generate(requests)) if "beyond" in advice.text]
    assert [text.startswith(warning) for text in said] == ([True] if warning else [])


def test_long_trips_come_in_smaller_batches(model, monkeypatch):
    monkeypatch.setattr(sampler, "BATCH_METRES", 10 * 3000 * 1.5)  # the plane is 1.49 times the town's size
    batches = list(model.stream(journey(0, 3000, 35, mode="CAR")))
    assert [len(batch) for batch in batches] == [10, 10, 10, 5]
    assert [name for batch in batches for name in batch.table["trip_id"]] == [str(n) for n in range(1, 36)]
    assert not np.array_equal(batches[0].duration, batches[1].duration)
