import subprocess
import sys
import tomllib

import pytest
import shapely

from trajflow_core.bundled import bundled
from trajflow_core.cli import main
from trajflow_core.ui.backdrop import land_around
from trajflow_core.ui.colours import mode_colours


def test_a_mode_keeps_its_colour_and_others_differ_from_it():
    colours = mode_colours(["TAXI", "CAR", "FERRY", "WALK", "TRAM", "RUN", "AIR"])
    assert colours["CAR"] == mode_colours(["CAR"])["CAR"]
    assert len(set(colours.values())) == 7


@pytest.mark.parametrize(
    "box", [(34, -126, 41, -119), (-20, 175, -14, 184), (-33, -143, -27, -137), (-93, -183, 93, 183)]
)
def test_the_backdrop_has_the_whole_world_wherever_the_model_is(box):
    land = land_around(*box)
    assert shapely.contains_xy(land, 2.35, 48.86).any()
    assert not shapely.contains_xy(land, -40, 30).any()


def test_the_settings_are_private_ones_that_streamlit_knows():
    from streamlit import config

    settings = tomllib.loads(bundled(".streamlit/config.toml").read_text())
    assert settings["browser"]["gatherUsageStats"] is False
    names = {f"{section}.{name}" for section in ("server", "browser", "client") for name in settings[section]}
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
