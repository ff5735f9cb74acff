import subprocess
import sys
import tomllib

import numpy as np
import pytest
import shapely
from town import town

from trajflow_core.cli import main
from trajflow_core.files import FORMATS, writing
from trajflow_core.runtime.bundled import bundled
from trajflow_core.ui import layers
from trajflow_core.ui.basemap import land_around
from trajflow_core.ui.colours import mode_colours
from trajflow_core.ui.generate.downloads import ENDINGS
from trajflow_core.ui.generate.journeys import locate
from trajflow_core.ui.map import bounds_of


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


def test_a_place_is_found_whatever_its_accents_and_in_the_models_area_first():
    assert locate("sao paulo", [-90, -180, 90, 180])[0] == pytest.approx((-23.55, -46.63), abs=0.1)
    assert locate("London", [50, -2, 53, 2])[0] == pytest.approx((51.51, -0.13), abs=0.1)
    assert locate("London", [42, -83, 44, -79])[0] == pytest.approx((42.98, -81.23), abs=0.1)
    assert {locate(text, [0, 0, 1, 1]) for text in ("", "nan, 1", "91, 0", "1", "q(.*")} == {(None, None)}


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
