"""The audit of generated trips alone: it flags replays, however disguised, and passes other people."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import shapely
from auditing.splits import in_three
from town import town

from trajflow_core import Trips, audit, read_trips
from trajflow_core.auditing import FAIL, PASS, TOO_FEW, checks, neighbours
from trajflow_core.auditing.checks import FULL
from trajflow_core.auditing.copies import copies
from trajflow_core.auditing.neighbours import NeighbourIndex, ResampledPaths, distances_between
from trajflow_core.auditing.targets import Group
from trajflow_core.data import dataset
from trajflow_core.files import read_dataset
from trajflow_core.privacy.people import people_of
from trajflow_core.runtime.ragged import offsets_of, row_of

TAXIS = Path(__file__).parents[3] / "shared/data/sf_cabs_test.parquet"


def jittered(trips, metres=15):
    north, east = np.random.default_rng(0).normal(0, metres / 111_195, (2, len(trips.lat)))
    return replace(trips, lat=trips.lat + north, lon=trips.lon + east / np.cos(np.radians(trips.lat)))


def trimmed(trips):
    """Without about a fifth at each end."""
    trip = row_of(trips.offsets)
    cut = (np.diff(trips.offsets) // 5)[trip]
    kept = (trips.first[trip] + cut <= np.arange(len(trip))) & (
        np.arange(len(trip)) <= trips.last[trip] - cut
    )
    fixes = {name: getattr(trips, name)[kept] for name in ("time", "lat", "lon")}
    return replace(trips, offsets=offsets_of(np.bincount(trip[kept])), **fixes)


def backwards(trips):
    mirror = (trips.first + trips.last)[row_of(trips.offsets)] - np.arange(len(trips.lat))
    return replace(trips, lat=trips.lat[mirror], lon=trips.lon[mirror])


DISGUISES = {
    "plain": lambda trips: trips,
    "jittered": jittered,
    "trimmed": trimmed,
    "reversed": backwards,
    "trimmed and reversed": lambda trips: backwards(trimmed(trips)),
}


@pytest.mark.parametrize("parts", [1, 8])
def test_copies_are_told_from_fresh_trips_without_outsiders(groups, monkeypatch, parts):
    """Commuters repeat their own trips, which must not pass for what others do by chance."""
    train, _, fresh = groups
    monkeypatch.setattr(dataset, "TRIPS_PER_BATCH", len(train) // parts)
    members = Group(read_dataset(train), people_of(train))
    copied, other = (copies(trips, members, members.sample(1000))[0] for trips in (jittered(train), fresh))
    assert copied.verdict == FAIL and copied.value > 0.5
    assert other.value == pytest.approx(0.05, abs=0.04)


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_replay_is_flagged(groups, disguise):
    train, holdout, _ = groups
    result = audit(DISGUISES[disguise](train), train, holdout)
    assert result.findings["copies"].verdict == result.findings["trip_auc"].verdict == result.verdict == FAIL
    assert result.findings["copies"].value > 0.5 and result.membership_auc > 0.8
    assert "do not share" in str(result)
    assert [option.name for option in result.advice[-1].options] == ["epsilon"]
    assert result.riskiest.generated.table["user_id"].equals(result.riskiest.real.table["user_id"])


def real_taxis():
    if not TAXIS.is_file():
        pytest.skip("needs ../shared")
    return read_trips(TAXIS)


@pytest.mark.parametrize("source", [lambda: town(4500, people=900), real_taxis], ids=["made up", "real"])
def test_fresh_trips_pass(source, monkeypatch):
    monkeypatch.setattr(checks, "FULL", FULL)
    train, holdout, fresh = in_three(source())
    result = audit(fresh, train, holdout)
    assert result.verdict != FAIL and not result.advice
    assert result.findings["copies"].verdict == result.findings["trip_auc"].verdict == PASS
    assert result.findings["copies"].value == pytest.approx(0.05, abs=0.025)
    assert result.membership_auc == pytest.approx(0.5, abs=0.05)


def test_a_few_copies_among_fresh_trips_are_flagged(groups, monkeypatch):
    monkeypatch.setattr(checks, "FULL", FULL)
    train, holdout, fresh = groups
    mixed = Trips.concat([fresh, train.take(slice(None, None, 8))])
    assert audit(mixed, train, holdout).findings["copies"].verdict == FAIL


def test_nine_outsiders_are_too_few_to_tell_and_do_not_reassure(groups):
    train, holdout, _ = groups
    users = holdout.table["user_id"]
    result = audit(train, train, holdout.take(users.isin(users.unique()[:9]).to_numpy()))
    assert {finding.verdict for finding in result.findings.values()} == {TOO_FEW}
    assert result.membership_auc > 0.8 and result.is_past_a_limit
    assert "past its limit" in result.headline and "No check found" not in str(result)


def test_parts_of_trips_are_found_in_an_index_that_keeps_only_some_pieces(groups, monkeypatch):
    trips = groups[0].take(np.diff(groups[0].offsets) > 15)
    monkeypatch.setattr(neighbours, "MAX_PIECES", len(trips.lat) // 3)
    index = NeighbourIndex(ResampledPaths.of(trips))
    assert index.stride > 2
    assert index.near(ResampledPaths.of(trimmed(trips))).one_way.min(axis=1).max() < 0.01


def test_distances_agree_with_shapely(groups):
    paths = ResampledPaths.of(trips := groups[0].take(slice(40)))
    found = distances_between(paths, paths, np.roll(np.arange(40), 1)[:, None])
    lines = trips.to_geopandas().to_crs("EPSG:6677").geometry.to_numpy()
    resampled = shapely.line_interpolate_point(lines[:, None], np.linspace(0, 1, 16), normalized=True)
    expected = shapely.distance(resampled, np.roll(lines, 1)[:, None]).mean(axis=1)
    assert found.one_way[:, 0] == pytest.approx(expected, rel=0.01, abs=0.5)  # a sphere against an ellipsoid
