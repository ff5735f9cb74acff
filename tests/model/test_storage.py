import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from bends import bends
from town import town, trained

from trajflow_core import Requests, TrajFlowError, load_model, read_trips
from trajflow_core.model import storage
from trajflow_core.model.splits import fingerprint

HERE = Path(__file__).parent


def test_a_save_that_is_cut_short_leaves_the_old_model(model, tmp_path, monkeypatch):
    old = trained(town(200), 20, tmp_path / "model")
    write = Path.write_bytes
    monkeypatch.setattr(
        Path, "write_bytes", lambda path, data: 1 / (path.suffix != ".json") and write(path, data)
    )
    with pytest.raises(ZeroDivisionError):
        model.save(tmp_path / "model")
    assert load_model(tmp_path / "model").generate(9).to_pandas().equals(old.generate(9).to_pandas())


def test_other_folders_are_never_written_over(model, tmp_path):
    (tmp_path / "model.json").write_text('{"mine": 1}')
    with pytest.raises(TrajFlowError, match="is not a model"):
        model.save(tmp_path)
    assert (tmp_path / "model.json").read_text() == '{"mine": 1}'


def rewritten(content, **changes):
    return json.dumps(json.loads(content) | changes).encode()


@pytest.mark.parametrize(
    ("suffix", "change", "message"),
    [
        (".json", lambda content: content[:200], "damaged"),
        (".json", lambda content: b"[]", "damaged"),
        (".json", lambda content: content.replace(b"Berlin", b"Lisbon"), "damaged"),
        (".json", lambda content: rewritten(content, arrays_sha256="../x"), "damaged"),
        (".json", lambda content: rewritten(content, trajflow_format=99), "format 99.*Upgrade"),
        (".safetensors", lambda content: content[:-1], "damaged"),
        (".safetensors", lambda content: content[:-4] + b"1234", "damaged"),
    ],
)
def test_a_damaged_or_newer_model_gets_a_clear_error(folder, tmp_path, suffix, change, message):
    path = next(shutil.copytree(folder, tmp_path / "copy").glob(f"*{suffix}"))
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(TrajFlowError, match=message):
        load_model(path.parent)


def test_saves_into_one_folder_at_once_leave_one_whole_model(model, tmp_path):
    def save(seed):
        storage.write(tmp_path, replace(model.card, seed=seed), {"numbers": np.full(100_000, seed)})

    for _ in range(10):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(save, range(4)))
        card, arrays = storage.read(tmp_path)
        assert arrays["numbers"][0] == card.seed


def contents(arrays):
    return sorted((array.shape, array.tobytes()) for array in arrays.values())


def stored_arrays(folder):
    return safetensors.numpy.load_file(next(folder.glob("*.safetensors")))


@pytest.mark.parametrize("version", [1, 2])
def test_a_model_of_an_older_format_opens_whole(version):
    folder = HERE / f"format-{version}/model"
    model = load_model(folder)
    opened = model.recipe.arrays()
    if version == 1:
        assert opened.pop("speed.top_speed").tolist() == [np.inf] * 2
    assert contents(opened) == contents(stored_arrays(folder))
    assert model.generate(200).table["on_atlas"].mean() > 0.5
    assert fingerprint(town(150, people=12)) == model.card.data


@pytest.mark.parametrize("name", ["format-1/model", "format-2/model", "format-2/research"])
def test_a_model_of_an_older_format_is_not_for_sharing_even_when_saved_anew(name, tmp_path):
    load_model(HERE / name).save(tmp_path)
    for model in map(load_model, (HERE / name, tmp_path)):
        assert not model.card.protected and "Do not share" in model.card.guarantee
        notes = model.generate(Requests.like(bends(3)) if model.card.research else 3).notes
        assert notes["not_for_sharing"] == model.card.guarantee and "protected" not in notes


def test_a_research_model_of_format_2_opens_without_its_unused_shape_flow():
    model, stored = load_model(HERE / "format-2/research"), stored_arrays(HERE / "format-2/research")
    used = {name: array for name, array in stored.items() if not name.startswith("totals.shape.")}
    assert contents(model.recipe.arrays()) == contents(used)
    assert len(model.generate(Requests.like(bends(5)))) == 5


def test_trips_stored_by_earlier_releases_open_whole():
    assert fingerprint(read_trips(HERE / "format-1/trips.parquet")) == fingerprint(
        town(150, people=12).take(slice(20))
    )
    generated = read_trips(HERE / "format-2/generated.parquet")
    assert len(generated) == 10 and "generated" in generated.notes and generated.table["on_atlas"].min() > 0
