from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
import shapely
from bends import bends

from trajflow_core import Requests, TrajFlowError, load_model, read_trips, train, write_trips
from trajflow_core.cli import main
from trajflow_core.geo import earth
from trajflow_core.geo.paths import Paths
from trajflow_core.model.recipes import DEFINITIONS
from trajflow_core.training import loop

RESEARCH = [name for name, definition in DEFINITIONS.items() if definition.research]
TEST = bends(60, seed=1)
ASKED = Requests.like(TEST)
BRIEF = {"epochs": 1, "rate": 1e-9}


def error(trips):
    """Metres by which the median trip strays from its real one. A straight line strays by 600."""
    ours, real = (Paths.of(t).evenly_spaced(20) for t in (trips, TEST))
    return np.median(np.abs(ours - real).max(axis=1))


@pytest.mark.parametrize("recipe", RESEARCH)
def test_each_recipe_learns_the_bends(trained, recipe):
    assert error(trained(recipe).generate(ASKED)) < 250
    assert error(trained(recipe, **BRIEF).generate(ASKED)) > 500


@pytest.mark.parametrize(
    "settings",
    [
        {"objective": "gan", "harmonizer": "dct", "smoothness": 1, "support": 1},
        {"objective": "vae", "harmonizer": "fft_complex", "od": False},
        {"objective": "ddpm", "harmonizer": "anchor", "backbone": "lstm"},
    ],
)
def test_any_combination_meets_its_requests(trained, settings):
    trips = trained("paper", **BRIEF, **settings).generate(ASKED, guidance=2)
    for ours, real in ((trips.first, TEST.first), (trips.last, TEST.last)):
        assert earth.distance(trips.lat[ours], trips.lon[ours], TEST.lat[real], TEST.lon[real]).max() < 0.2
    assert np.array_equal(trips.time[trips.first], TEST.time[TEST.first])


def test_durations_are_drawn_by_mode_or_met_exactly(trained):
    drawn = trained("paper").generate(ASKED)
    assert np.median(np.abs(np.log(drawn.duration / TEST.duration))) < 0.15
    given = trained("paper").generate(ASKED.filled(duration=95.5), interval=30)
    assert (given.time - np.repeat(given.time[given.first], 5)).tolist() == [0, 30, 60, 90, 95.5] * len(TEST)


def test_nothing_but_the_request_reaches_a_generated_trip(trained):
    between = np.ones(len(TEST.lat), bool)
    between[np.r_[TEST.first, TEST.last]] = False
    time = TEST.time.copy()
    time[TEST.last] += 5000
    other = replace(TEST, lat=TEST.lat + 0.1 * between, time=time)
    first, second = (trained("paper").generate(Requests.like(trips)) for trips in (TEST, other))
    assert np.array_equal(first.lat, second.lat) and np.array_equal(first.time, second.time)


@pytest.mark.parametrize("recipe", ["paper", "paper-no-fm"])
def test_guidance_decides_how_much_the_conditions_count(trained, recipe):
    def right_side(guidance):
        trips = trained(recipe).generate(ASKED, guidance=guidance)
        curves = Paths.of(trips).evenly_spaced(20)
        return np.mean(((curves - curves[:, :1]).imag.mean(axis=1) > 0) == (TEST.table["mode"] == "BIKE"))

    assert right_side(0) < 0.75 and right_side(1.5) > 0.95


@pytest.mark.parametrize(("recipe", "steps"), [("paper", 10), ("paper-no-fm", 10), ("paper-no-fm", 50)])
def test_the_steps_asked_for_are_taken(trained, recipe, steps):
    calls, model = [], trained(recipe)
    with model.recipe.generator.objective.backbone.register_forward_hook(lambda *_: calls.append(1)):
        model.generate(ASKED, steps=steps)
    assert len(calls) == steps


def test_the_od_head_places_ends_within_their_zones(trained):
    def miss(model):
        trips = model.generate(ASKED)
        ours, real = trips.first, TEST.first
        return np.median(earth.distance(trips.lat[ours], trips.lon[ours], TEST.lat[real], TEST.lon[real]))

    zones = {"ends": "zones", "zone_level": 7}  # 5 km wide, where the real origins are 300 m apart
    assert 10 < miss(trained("paper", **zones, epochs=8)) < 300
    assert miss(trained("paper-no-od", **zones | {"ends": "centres"}, **BRIEF)) > 600


def test_a_request_may_give_zones_and_leave_out_the_rest(trained):
    zones = {"west": shapely.box(29.99, 0.19, 30.01, 0.21), "east": shapely.box(30.012, 0.19, 30.03, 0.21)}
    trips = trained("paper").generate(
        Requests.of(zones, origin_zone=["west"], destination_zone=["east"]).repeat(30)
    )
    assert shapely.contains_xy(zones["east"], trips.lon[trips.last], trips.lat[trips.last]).all()
    assert set(trips.table["mode"]) == {"BIKE", "CAR"}


@pytest.mark.parametrize("recipe", ["paper", "trajgan"])
def test_a_saved_model_gives_the_same_trips_and_is_not_for_sharing(trained, recipe, tmp_path):
    trained(recipe).save(tmp_path)
    model = load_model(tmp_path)
    trips = model.generate(ASKED, seed=3)
    assert np.array_equal(trips.lat, trained(recipe).generate(ASKED, seed=3).lat)
    assert not np.array_equal(trips.lat, model.generate(ASKED, seed=4).lat)
    assert model.card.research and model.card.recipe == recipe and model.streets(100).empty
    assert not model.card.protected and "Do not share" in trips.notes["not_for_sharing"]
    with pytest.raises(TrajFlowError, match="takes requests only"):
        model.generate(5)


def test_an_interrupted_run_resumes_unless_its_settings_change(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SAVE_EVERY", 0)

    def steps_reported(width, interrupt_at=None):
        reports = []

        def count(progress):
            reports.append(progress)
            if len(reports) == interrupt_at:
                raise KeyboardInterrupt

        settings = {"width": width, "k": 5, "batch": 60, "epochs": 14}  # 14 steps
        with suppress(KeyboardInterrupt):
            train(TEST, tmp_path / "model", recipe="trajgan", settings=settings, minutes=99, progress=count)
        return len(reports)

    whole = steps_reported(8)
    assert [steps_reported(8, 10), steps_reported(8)] == [10, whole - 10]
    assert [steps_reported(8, 10), steps_reported(16)] == [10, whole]


def test_the_command_line_takes_settings_and_warns(tmp_path, capsys):
    trips, model, out = (str(tmp_path / name) for name in ("trips.parquet", "model", "out.parquet"))
    write_trips(TEST, trips)
    changes = ["--set=width=8", "--set=od=False", "--set=rate=1e-3", "--set=objective=ddpm", "--set=epochs=1"]
    assert main(["train", trips, "-o", model, "--recipe", "paper", *changes, "--set=batch=8"]) == 0
    assert "Do not share it" in capsys.readouterr().err
    expected = {"width": 8, "od": False, "rate": 1e-3, "objective": "ddpm", "k": 10}
    assert expected.items() <= load_model(model).card.settings.items()
    assert main(["generate", model, "--like", trips, "-o", out]) == 0
    assert "Do not share it" in capsys.readouterr().err
    assert "not_for_sharing" in read_trips(out).notes


@pytest.mark.parametrize(
    ("recipe", "settings", "message"),
    [
        ("papers", {}, "Choose one of: default"),
        ("paper", {"atlas": False}, "no setting 'atlas'"),
        ("default", {"objective": "gan"}, "no setting 'objective'"),
        ("default", {"width": 0}, "from 8 to"),
        ("paper", {"width": "wide"}, "a whole number"),
        ("paper", {"width": 12}, "multiple of 8"),
        ("paper", {"od": 0}, "true or false"),
        ("paper", {"rate": float("nan")}, "rate must be from"),
        ("paper", {"harmonizer": "zip"}, "one of direct_k"),
    ],
)
def test_bad_settings_are_refused_before_any_file_is_read(recipe, settings, message):
    with pytest.raises(TrajFlowError, match=message):
        train("absent.csv", recipe=recipe, settings=settings)
