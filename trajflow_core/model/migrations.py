"""Bringing the card and arrays of an older model format up to date."""

import re
from typing import Any

import numpy as np

from .card import UNPROTECTED
from .flow.settings import FEWER_FEATURES

# In format 3.
RENAMED = {
    r"^pace\.": "speed.",
    r"^network\.": "generator.",
    r"^flow\.totals\.": "flow.length_speed.field.",
    r"^flow\.(?=places|limits|speed_scale)": "flow.length_speed.",
    r"^totals\.totals\.": "length_speed.field.",
    r"^totals\.(?=places|limits|speed_scale)": "length_speed.",
}
RENAMED_SETTINGS = {"network": "architecture", "leash": "corridor_width"}
PLACEHOLDER = "totals.shape."  # research models of formats 1 and 2 held a shape flow that drew nothing


def migrated_card(card: dict[str, Any], version: int) -> dict[str, Any]:
    if version >= 3:
        return card
    settings = {RENAMED_SETTINGS.get(key, key): value for key, value in card["settings"].items()}
    if settings.get("ends") == "zones":  # which then showed a research net the zones' centres
        settings["ends"] = "centres"
    if architecture := dict(settings.get("architecture", {})):
        temperature = float(np.interp(architecture.pop("disguise"), [0, 1], [0.72, 0.97]))
        settings |= {
            "architecture": FEWER_FEATURES | architecture,
            "steering": {"temperature": temperature, "steps": 10},
            "long_narrowing": 1.0,
            "mirrored": False,
        }
    # Even if it says simulated, which those formats did when any of its trips were.
    return card | {
        "settings": settings,
        "set_aside": True,
        "not_for_sharing": UNPROTECTED,
        "id": card["data"],
    }


def migrated_arrays(arrays: dict[str, np.ndarray], version: int) -> dict[str, np.ndarray]:
    if version < 2 and "pace.logits" in arrays:
        arrays = arrays | {"pace.top_speed": np.full(len(arrays["pace.logits"]), np.inf)}
    if version < 3:
        arrays = {_renamed(name): array for name, array in arrays.items() if not name.startswith(PLACEHOLDER)}
    return arrays


def _renamed(name: str) -> str:
    for pattern, replacement in RENAMED.items():
        name = re.sub(pattern, replacement, name)
    return name
