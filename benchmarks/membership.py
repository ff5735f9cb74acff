"""Trip membership AUC of the default recipe, over three splits by person.

    python benchmarks/membership.py TRIPS FOLDER [--name NAME] [--minutes 10]

People are split into three groups, and a model is trained on each; those that FOLDER holds already
are reused. In split i the members are group i and the outsiders group i + 1. The groups differ by
chance, which an attack may pick up with no leak at all, so each AUC is corrected by the same attack's
on the model of group i + 2, which saw neither: corrected = raw - control + 0.5.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from trajflow_core import Model, Trips, load_model, read_trips, train, write_trips
from trajflow_core.auditing.checks import FULL, run_checks
from trajflow_core.auditing.groups import members_and_outsiders
from trajflow_core.data.dataset import TripDataset
from trajflow_core.files import read_dataset
from trajflow_core.privacy.people import people_of

GROUPS = 3


def groups_of_people(trips: Trips) -> np.ndarray:
    person = people_of(trips)
    order = np.random.default_rng(0).permutation(person.max() + 1)
    return (np.argsort(order) % GROUPS)[person]


def prepared(source: Path, stem: Path, minutes: float) -> tuple[list[TripDataset], list[Model]]:
    files = [Path(f"{stem}-{group}.parquet") for group in range(GROUPS)]
    if not all(file.exists() for file in files):
        stem.parent.mkdir(parents=True, exist_ok=True)
        trips = read_trips(source)
        groups = groups_of_people(trips)
        for group, file in enumerate(files):
            write_trips(trips.take(groups == group), file)
    for file in files:
        if not file.with_suffix(".model").exists():
            train(file, file.with_suffix(".model"), minutes=minutes)
    return [read_dataset(file) for file in files], [load_model(file.with_suffix(".model")) for file in files]


def aucs(groups: list[TripDataset], models: list[Model]) -> pd.DataFrame:
    """Each attack's AUCs, averaged over the splits."""
    rows = []
    for split in range(GROUPS):
        members, outsiders = members_and_outsiders(
            models[split].card, groups[split], groups[(split + 1) % GROUPS]
        )
        for role, model in {"raw": models[split], "control": models[(split + 2) % GROUPS]}.items():
            attacks = run_checks(model, members, outsiders, FULL).attacks
            for unit in ("trip", "person"):
                rows += [(unit, role, name, auc.value) for name, auc in attacks[f"{unit}_auc"].items()]
    table = pd.DataFrame(rows, columns=["unit", "role", "attack", "auc"])
    means = table.pivot_table("auc", ["unit", "attack"], "role", sort=False)
    return means.assign(corrected=means["raw"] - means["control"] + 0.5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("trips", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--name", help="of the files in the folder (default: the trips', less _train)")
    parser.add_argument("--minutes", type=float, default=10, help="for each model")
    arguments = parser.parse_args()
    stem = arguments.folder / (arguments.name or arguments.trips.stem.removesuffix("_train"))
    table = aucs(*prepared(arguments.trips, stem, arguments.minutes))
    for unit in ("trip", "person"):
        corrected = table.loc[unit, "corrected"]
        print(f"AUC by {unit}\n{table.loc[unit].round(3)}")
        print(f"Worst corrected: {corrected.max():.3f} ({corrected.idxmax()})\n")


if __name__ == "__main__":
    main()
