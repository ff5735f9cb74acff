"""The shareable report's pictures: right where many people go, and blind to any one of them."""

import re
from dataclasses import replace

import numpy as np
import pytest
from town import MONDAY, assemble, drive, joined, metres

from trajflow_core import evaluate
from trajflow_core.data.clock import Clock
from trajflow_core.evaluation.histograms import ALL_MODES
from trajflow_core.evaluation.html.comparison import comparison_html
from trajflow_core.evaluation.noisy.histograms import noisy_histograms
from trajflow_core.evaluation.noisy.maps import noisy_map
from trajflow_core.evaluation.noisy.releases import Releases
from trajflow_core.files import read_dataset
from trajflow_core.privacy import accountant
from trajflow_core.privacy.accountant import UNIT, Accountant, Guarantee

PEOPLE = 400
ANSWERS = {"generated": "", "evaluation_only": ""}
POPULATION = {"generated": "", "protected": ""}


def crowd(north=0, count=PEOPLE):
    """One trip each, 2.5 km east at 08:30 on a day of their own. A quarter walk."""
    random, modes = np.random.default_rng(0), np.where(np.arange(count) % 4, "CAR", "WALK")
    tracks = [
        drive(
            np.array([0, 2500]) + 1j * north,
            MONDAY + 8.5 * 3600 + 86400 * (n % 200) + 400 * (n // 200),
            10,
            random,
            50,
        )
        for n in range(count)
    ]
    return assemble(tracks, modes, np.arange(count))


def loner(north=6000):
    random = np.random.default_rng(1)
    tracks = [drive([1j * north, 900 + 1j * north], MONDAY + 86400 * day, 10, random) for day in range(900)]
    return assemble(tracks, ["BALLOON"] * len(tracks), ["loner"] * len(tracks))


def made(trips, notes):
    return replace(trips, table=trips.table.drop(columns="user_id"), notes=notes)


def releases_of(real, generated, ledger=lambda name, draw: draw()):
    return Releases(read_dataset(real), read_dataset(generated), Accountant(Guarantee(8), ledger))


def test_the_pictures_show_the_crowd_and_not_a_loner_with_most_of_the_trips():
    real = joined(crowd(), loner())
    releases = releases_of(real, made(crowd(1000), POPULATION))
    cells, bins = noisy_map(releases, 3), noisy_histograms(releases, Clock("Europe/Berlin"), 3)
    north = metres(cells).to_numpy().imag
    assert cells["metres"].max() < 500
    assert cells["real"][np.abs(north) < 300].sum() > 90
    assert cells["real"][np.abs(north - 6000) < 500].sum() < 1
    assert set(bins["mode"]) == {ALL_MODES, "CAR", "WALK"}
    for quantity, value in {"km": 2.5, "minutes": 250 / 60, "hour": 8.5}.items():
        own = bins.query(f"quantity == '{quantity}' and mode == 'CAR' and low < {value} < high")
        assert own["set"].tolist() == ["Real", "Generated"] and (own["percent"] > 80).all()
    assert sum(releases._accountant.shares.values()) == pytest.approx(1)


def test_the_floor_is_on_noisy_counts_of_people():
    releases = releases_of(crowd(), crowd())
    assert (
        noisy_map(releases, 2 * PEOPLE).empty and noisy_histograms(releases, Clock("UTC"), 2 * PEOPLE).empty
    )


@pytest.mark.parametrize(
    ("notes", "shown"),
    [
        (ANSWERS, False),
        (ANSWERS | POPULATION, False),
        (POPULATION, True),
        ({"simulated": ""}, True),
        ({}, False),
        ({"generated": ""}, False),
        (ANSWERS | {"not_for_sharing": ""}, False),
        (POPULATION | {"not_for_sharing": ""}, False),
    ],
)
def test_generated_trips_that_may_tell_of_anyone_are_left_out(notes, shown):
    real = crowd(count=5)
    assert releases_of(real, made(real, notes)).names == ["Real", "Generated"][: 1 + shown]


def test_a_population_stands_in_for_answers():
    real, few = crowd(), crowd(count=3)
    inputs = read_dataset(real), read_dataset(made(real, ANSWERS)), {"mine": evaluate(few, few)}
    assert "are left out" in comparison_html(*inputs)
    assert "are left out" not in comparison_html(
        *inputs, population=read_dataset(made(crowd(1000), POPULATION))
    )


def replayed(monkeypatch):
    """Makes every accountant repeat the first one's releases. Returns the sums that each was asked for."""
    released, asked, begin, bounded = {}, [], Accountant.__init__, accountant.bounded_sums

    def ledger(name, draw):
        return released.setdefault(name, draw())  # drawn again only to record its sums

    def recorded(*arguments):
        asked.append(bounded(*arguments))
        return asked[-1]

    monkeypatch.setattr(
        Accountant, "__init__", lambda self, guarantee, _=None: begin(self, guarantee, ledger)
    )
    monkeypatch.setattr(accountant, "bounded_sums", recorded)
    return asked


def test_one_person_moves_each_sum_by_at_most_one(monkeypatch):
    asked = replayed(monkeypatch)
    for real in (crowd(), joined(crowd(), loner(50))):
        releases = releases_of(real, made(real, ANSWERS))
        noisy_map(releases, 3), noisy_histograms(releases, Clock("UTC"), 3)
    moved = [np.linalg.norm(one - other) / UNIT for one, other in zip(asked[:6], asked[6:], strict=True)]
    assert moved == pytest.approx([1] * 6, abs=1e-4) and max(moved) <= 1


def test_the_pictures_depend_on_the_trips_only_through_the_releases(monkeypatch):
    def pictures(real):
        page = comparison_html(read_dataset(real), read_dataset(made(real, ANSWERS)), reports, epsilon=8)
        return page[page.index("<h2>Where") :]

    replayed(monkeypatch)
    reports = {"mine": evaluate(few := crowd(count=3), few)}
    first, other = pictures(crowd()), replace(loner(900_000).take(slice(20)), timezone="Asia/Tokyo")
    assert len(re.findall("<img", first)) == 2 and "local to each trip" in first
    assert pictures(other) == first
