import subprocess
import sys
import tomllib
from dataclasses import replace

import numpy as np
import pytest
import shapely
from town import town

from tests.ui.scripted import SHIPPED
from trajflow_core import Requests, load_model
from trajflow_core.cli import main
from trajflow_core.files import FORMATS, writing
from trajflow_core.runtime.bundled import bundled
from trajflow_core.ui import layers
from trajflow_core.ui.basemap import land_around
from trajflow_core.ui.choices import ChosenModel
from trajflow_core.ui.colours import mode_colours
from trajflow_core.ui.compare.maps import difference_layer
from trajflow_core.ui.generate.formats import ENDINGS
from trajflow_core.ui.map import bounds_of
from trajflow_core.ui.markdown import duration_text
from trajflow_core.ui.places import matches
from trajflow_core.ui.routes import along_links


def test_a_mode_keeps_its_colour_and_others_differ_from_it():
    colours = mode_colours(["TAXI", "CAR", "FERRY", "WALK", "TRAM", "RUN", "AIR"])
    assert colours["CAR"] == mode_colours(["CAR"])["CAR"]
    assert len(set(colours.values())) == 7


@pytest.mark.parametrize(
    "box", [(34, -126, 41, -119), (-20, 175, -14, 184), (-33, -143, -27, -137), (-93, -183, 93, 183)]
)
def test_the_basemap_has_the_whole_world_wherever_the_model_is(box):
    land = land_around(*box)
    assert shapely.contains_xy(land, 2.35, 48.86).any()
    assert not shapely.contains_xy(land, -40, 30).any()


@pytest.fixture(scope="module")
def tokyo():
    return ChosenModel(SHIPPED, "tokyo", load_model("central-tokyo"))


@pytest.mark.usefixtures("home")
def test_places_near_the_model_come_first_and_a_word_is_matched_from_its_start(tokyo):
    expected = {
        "Shinagawa": (35.628, 139.739),
        "ueno": (35.714, 139.777),
        "Hakata": (33.590, 130.421),
        "Osaka, Japan": (34.70, 135.50),
        "sao paulo": (-23.55, -46.63),
        "London": (51.51, -0.13),
        "London, Canada": (42.98, -81.23),
        "35.7, 139.7": (35.7, 139.7),
    }
    for text, point in expected.items():
        assert next(iter(matches(text, tokyo).values())) == pytest.approx(point, abs=0.01), text
    assert not any(
        "Buenos" in label or "Whakatane" in label
        for text in ("ueno", "Hakata")
        for label in matches(text, tokyo)
    )
    label, (lat, lon) = next(iter(matches("asamori dori", tokyo).items()))
    street = tokyo.model.network.to_geopandas().query("name == 'Asamori-dori'").union_all()
    assert label.startswith("Asamori-dori (street") and street.distance(shapely.Point(lon, lat)) < 1e-6
    assert not any(matches(text, tokyo) for text in ("", "nan, 1", "91, 0", "1", "qq(.*"))


def test_a_trip_is_drawn_along_its_streets_however_few_its_fixes(tokyo):
    requests = Requests.of(mode=["CAR"]).repeat(20)
    sparse, dense = (tokyo.model.generate(requests, interval=seconds) for seconds in (240, 2))

    def metres_from_the_route(trips):
        lines = (some.to_geopandas().to_crs(6677).geometry for some in (trips, dense))
        return np.median(shapely.hausdorff_distance(*lines))

    drawn = along_links(sparse, tokyo.model.network)
    assert metres_from_the_route(drawn) < 30 and metres_from_the_route(sparse) > 150
    assert drawn.ends.to_pandas().equals(sparse.ends.to_pandas())
    assert (np.delete(np.diff(drawn.time), drawn.last[:-1]) >= 0).all()
    layer = layers.trips_layer(replace(sparse, links=None), model=tokyo.model)
    assert layer["legend"][-1][0] == "Matched to the network" and len(layer["points"]) > 3 * len(sparse.lat)


def test_one_trip_too_few_is_coloured_like_one_too_many():
    trips = town(3)
    layer = difference_layer(trips.take([0, 1]), trips.take([0, 2]))
    assert dict(zip(layer["values"].round(), layer["group"], strict=True)) == {-50: 1, 0: 2, 50: 3}


def test_long_durations_are_in_hours():
    assert [*map(duration_text, (59.4, 945, -61))] == ["59 min", "15 h 45 min", "-1 h 1 min"]


def test_every_export_format_is_offered():
    endings = [max(filter(f".{own}".endswith, writing.ENDINGS), key=len) for own in ENDINGS.values()]
    assert {writing.ENDINGS[ending] for ending in endings} == set(FORMATS)


def test_a_thinned_layer_keeps_each_trips_ends(monkeypatch):
    monkeypatch.setattr(layers, "MAX_POINTS", 300)
    layer = layers.trips_layer(trips := town(30))
    lat, offsets = layer["points"][:, 1], layer["offsets"]
    assert len(lat) <= 300 + 2 * len(trips) < len(trips.lat)
    assert (lat[offsets[:-1]] == trips.lat[trips.first]).all()
    assert (lat[offsets[1:] - 1] == trips.lat[trips.last]).all()


def test_the_map_opens_on_the_bulk_even_across_the_antimeridian():
    every, bulk = bounds_of(np.array([[179.9, -17], [-179.9, -17.1]] * 50 + [[174.8, -36.8]]))
    assert np.array(every) == pytest.approx(np.array([[174.8, -36.8], [180.1, -17]]))
    assert np.array(bulk) == pytest.approx(np.array([[179.6, -17.4], [180.1, -17]]))


def test_the_settings_are_private_ones_that_streamlit_knows():
    from streamlit import config

    settings = tomllib.loads(bundled(".streamlit/config.toml").read_text())
    assert settings["browser"]["gatherUsageStats"] is False
    names = {
        f"{section}.{name}"
        for section in ("server", "browser", "client", "runner")
        for name in settings[section]
    }
    assert names <= config.get_config_options().keys()


def test_an_impossible_port_gets_a_message(capsys):
    assert main(["app", "--port", "70000"]) == 1
    assert "65535" in capsys.readouterr().err


def test_help_waits_for_no_large_library():
    script = "from trajflow_core.cli import main; main(['--help'])"
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", script], capture_output=True, text=True
    )
    assert "evaluate" in imports.stdout
    assert not {"torch", "streamlit", "pandas", "numba"} & set(imports.stderr.split())
