"""What can be read straight out of a model's files, even without a guarantee."""

import json

import numpy as np
import pandas as pd
import safetensors.numpy
from scipy.spatial import KDTree
from town import town, trained

from trajflow_core import Trips, write_trips
from trajflow_core.evaluation.references import endpoints_xyz
from trajflow_core.geo import earth


def ends_within(trips: Trips, numbers, files):
    """Which real ends can be found, to a metre's worth of digits, in any text or array."""
    ends = np.r_[trips.first, trips.last]
    lat, lon = trips.lat[ends], trips.lon[ends]
    text, plane = b" ".join(files), earth.to_plane(lat, lon)

    def stored(values, within):
        return KDTree(numbers[:, None]).query(values[:, None])[0] < within

    written = {
        round(float(word), 6) for word in pd.Series([text.decode("latin-1")]).str.findall(r"\d+\.\d{5,}")[0]
    }
    as_text = np.isin(lat.round(6), list(written)) & np.isin(lon.round(6), list(written))
    return as_text | stored(lat, 4e-6) & stored(lon, 8e-6) | stored(plane.real, 1) & stored(plane.imag, 1)


def test_a_folder_and_its_population_hold_no_user_id_and_no_real_end(tmp_path):
    many_people = town(600, people=100)
    model = trained(many_people, 20, tmp_path / "model")
    files = [path.read_bytes() for path in (tmp_path / "model").iterdir()]
    arrays = safetensors.numpy.load_file(next((tmp_path / "model").glob("*.safetensors")))
    numbers = np.concatenate([array.ravel() for array in arrays.values()], dtype=float)
    assert not ends_within(many_people, numbers, files).any()
    # The search does find an end that is planted, as a number or as text.
    lat, lon = many_people.lat[0], many_people.lon[0]
    assert ends_within(many_people, np.r_[numbers, np.float32([lat, lon])], files)[0]
    assert ends_within(many_people, numbers, [json.dumps([lat, lon]).encode()])[0]

    for name in ("trips.csv", "trips.parquet"):
        write_trips(model.generate(2000), tmp_path / name)
        files.append((tmp_path / name).read_bytes())
    assert not any(b"resident" in content for content in files)
    exported = pd.read_parquet(tmp_path / "trips.parquet")
    assert "user_id" not in exported
    real = KDTree(endpoints_xyz(many_people).reshape(-1, 3))
    tips = pd.concat([exported.groupby("trip_id").nth(at) for at in (0, -1)])
    metres = real.query(earth.to_space(tips["lat"], tips["lon"]))[0]
    # Ends are drawn anywhere in a shared cell, so a few fall on a real one: as many as fall beside it.
    assert (metres < 0.1).sum() <= 5 + ((metres >= 0.1) & (metres < 0.2)).sum()
