import numpy as np
import pytest
import shapely
from town import assemble, drive

from trajflow_core.geo import earth, grid
from trajflow_core.geo.coastlines import land_within
from trajflow_core.geo.paths import Paths, mirror_images
from trajflow_core.model.atlas.atlas import Atlas
from trajflow_core.model.atlas.building import build_atlas
from trajflow_core.model.atlas.routing import MOST_POINTS, AtlasRouter, CellFactors
from trajflow_core.model.atlas.visits import steps_of

NORTH, SOUTH = [0, 200j, 2000 + 200j, 2000], [0, -200j, 2000 - 200j, 2000]


def atlas_of(*ways, modes=None, people=19, every=10.0, origin=0):
    """Near the equator, where the plane is in metres. Several people travel each way."""
    random = np.random.default_rng(0)
    tracks = [drive(way, 0, 10, random, every) for way in ways for _ in range(people)]
    trips = assemble(tracks, "CAR", "a")
    paths = Paths(np.concatenate([points for _, points in tracks]) + origin, trips.offsets)
    mode = np.repeat(modes or [0] * len(ways), people)
    return atlas_from(paths, trips.time, mode)


def atlas_from(paths, time, mode):
    return build_atlas([steps_of(paths, time, np.arange(len(paths)))], len(time), mode)


def follow(atlas, curve, mode=0, corridor=0.3):
    routes, on_atlas = AtlasRouter(atlas).follow(
        np.array([curve], complex), np.array([mode]), np.array([corridor])
    )
    return routes.points, on_atlas[0], routes.length[0]


def test_the_index_finds_exactly_its_keys():
    random = np.random.default_rng(0)
    codes = grid.codes_at(random.normal(0, 2000, (4000, 2)) @ [1, 1j])
    keys = grid.key_of(codes, random.integers(3, size=4000), random.integers(3, size=4000))
    held = np.unique(keys[:2000])
    index, rows = grid.index_of(held), {key: row for row, key in enumerate(held)}
    assert [grid.find(*index, key) for key in keys] == [rows.get(key, -1) for key in keys]


def test_a_point_lies_in_its_cell():
    points = np.random.default_rng(0).uniform(-2e7, 2e7, (500, 2)) @ [1, 1j]
    inside = (points - grid.corners(grid.codes_at(points))).view(float) / grid.FINEST
    assert inside.min() >= 0 and inside.max() < 1


def test_routes_keep_to_their_direction_of_travel():
    atlas = atlas_of(NORTH, SOUTH[::-1])
    for curve, side in (([0, 2000], 200), ([2000, 0], -200)):
        route, on_atlas, _ = follow(atlas, curve)
        assert np.median(route.imag) == pytest.approx(side, abs=30)
        assert on_atlas > 0.95


def test_routes_keep_to_their_modes_ways():
    atlas = atlas_of(NORTH, SOUTH, modes=[0, 1])
    assert [np.sign(np.median(follow(atlas, [0, 2000], mode)[0].imag)) for mode in (0, 1)] == [1, -1]


def test_the_curve_chooses_between_equal_streets():
    atlas = atlas_of(NORTH, SOUTH)
    assert [np.sign(np.median(follow(atlas, [0, 1000 + y, 2000])[0].imag)) for y in (150j, -150j)] == [1, -1]


def test_mirror_images_keep_the_ends_and_flip_the_rest():
    turn = np.exp(0.7j)
    images = mirror_images(5 + turn * np.array([[0, 1 + 2j, 10]]))[:, 0]
    assert (images - 5) / turn == pytest.approx(
        np.array([[0, x, 10] for x in (1 + 2j, 1 - 2j, 9 - 2j, 9 + 2j)])
    )


def test_the_streets_choose_among_a_curves_images():
    street = np.array([0, 300 + 900j, 2000])
    images = mirror_images(street[None])[:, 0]
    chosen = AtlasRouter(atlas_of(street)).cheapest_images(images, np.zeros(4, int), np.full(4, 0.05))
    assert chosen == pytest.approx(np.tile(street, (4, 1)))


def test_off_the_atlas_the_curve_stands():
    curve = np.array([0, 700 + 500j, 1500 - 300j, 2000]) + 90_000
    route, on_atlas, length = follow(atlas_of(NORTH), curve)
    assert on_atlas == 0
    assert length == pytest.approx(np.abs(np.diff(curve)).sum(), rel=0.03)
    assert np.abs(route[:, None] - curve).min(axis=0).max() < 40


@pytest.mark.parametrize("way", [[0, 1500, 0], [0, 900, 900 + 900j, 900j, 0]])
def test_round_trips_keep_their_length(way):
    route, on_atlas, length = follow(atlas_of(way), np.array(way) + np.r_[0, [40 - 40j] * (len(way) - 2), 0])
    assert length == pytest.approx(np.abs(np.diff(way)).sum(), rel=0.1)
    assert on_atlas > 0.85 and route[0] == route[-1] == 0


def test_a_900_km_line_is_followed_to_within_a_cell_or_two():
    way = np.array([0, 300 + 60j, 600 - 40j, 900]) * 1000
    route, on_atlas, _ = follow(atlas_of(way, every=20.0), [0, 900_000])
    assert np.quantile(np.abs(route.imag - np.interp(route.real, way.real, way.imag)), 0.95) < 80
    assert on_atlas > 0.95


def test_distant_fixes_draw_no_street_between_them():
    atlas = atlas_of([0, 4000], every=200.0)
    east = grid.corners(grid.parts_of(atlas.keys[atlas.pooled(0)])[0]).real
    assert len(east) and np.abs((east + 1000) % 2000 - 1000).max() < 60


def test_a_street_crosses_the_antimeridian():
    start = earth.EQUATOR / 2 - 1000
    atlas = atlas_of(NORTH, origin=start)
    assert np.median(follow(atlas, [start, start + 2000])[0].imag) == pytest.approx(200, abs=30)
    _, west, _, east = grid.bounds_of(atlas.keys)
    assert 179.8 < west < 180 and -180 < east < -179.8


def test_packing_keeps_every_cell_and_its_values_to_a_few_percent():
    random = np.random.default_rng(0)
    keys = np.unique(random.integers(5000, size=900))
    passes = random.lognormal(3, 1, (len(keys), 8)) * (random.random((len(keys), 8)) < 0.4)
    speed = random.uniform(1, 80, len(keys))
    again = Atlas.unpack(Atlas(keys, passes, speed).pack())
    assert again.keys.tolist() == keys.tolist()
    assert again.passes == pytest.approx(passes, rel=0.04) and again.speed == pytest.approx(speed, rel=0.04)


def test_passes_are_counted_by_heading():
    random = np.random.default_rng(0)
    tracks = [drive(way, 0, 10, random) for way in [[19j, 2000 + 19j]] * 30 + [[2000 + 19j, 19j]]]
    trips = assemble(tracks, "CAR", "a")
    paths = Paths(np.concatenate([points for _, points in tracks]), trips.offsets)
    passes = atlas_from(paths, trips.time, np.zeros(31, int)).passes
    east, north, west = np.median(passes[:, [0, 2, 4]], axis=0)
    assert [east - north, west - north] == pytest.approx([30, 1], rel=0.15) and north < 0.5


def test_off_the_atlas_a_route_goes_round_a_bay_unless_its_mode_sails():
    yokohama, tokyo, chiba, kisarazu = earth.to_plane(
        np.array([35.46, 35.72, 35.66, 35.37]), np.array([139.6, 139.76, 140.13, 139.96])
    )

    def at_sea(*ways):
        atlas = atlas_of(*ways, people=2)
        lat, lon = earth.from_plane(follow(atlas, [yokohama, chiba], corridor=0.64)[0])
        offshore = land_within(35, 139, 36, 141).buffer(0.02)
        return 1 - shapely.contains_xy(offshore, lon, lat).mean()

    assert at_sea([tokyo + 20_000j, tokyo + 30_000j], [kisarazu + 9000, kisarazu + 20_000]) < 0.02
    assert at_sea([yokohama, kisarazu], [tokyo + 20_000j, tokyo + 30_000j]) > 0.1


def test_a_factor_moves_routes_to_the_other_street():
    atlas = atlas_of(NORTH, SOUTH)
    north = atlas.keys[grid.squares(atlas.keys)[0].imag > 100]
    router = AtlasRouter(atlas, CellFactors(north, np.full((len(north), 8), 16, np.int8)))
    route = router.follow(np.array([[0, 1000 + 150j, 2000]]), np.array([0]), np.array([0.3]))[0]
    assert np.median(route.points.imag) == pytest.approx(-200, abs=30)


def test_a_route_of_9000_km_stays_small():
    assert len(follow(atlas_of(NORTH), [0, 9e6])[0]) < MOST_POINTS
