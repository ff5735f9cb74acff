"""The recipes by name. Each is a kind of generator and a line of settings."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, NamedTuple

from ..errors import TrajFlowError
from ..paper.recipe import ResearchRecipe
from ..paper.settings import ResearchSettings
from .default import DefaultRecipe

MAX_WIDTH = 4096
RAW = {"harmonizer": "direct_k", "k": 120}
ONE_STEP = RAW | {"od": False, "backbone": "lstm", "schedule": "decay", "rate": 1e-3}


class Definition(NamedTuple):
    description: str
    settings: dict[str, Any]
    research: bool = True


DEFINITIONS = {
    "default": Definition("A small flow whose curves follow an atlas of shared streets", {}, False),
    "default-no-atlas": Definition("The default's flow alone, off the streets", {"atlas": False}, False),
    "default-no-flow": Definition("The default's atlas alone, along straight lines", {"flow": False}, False),
    "paper": Definition("The paper's: flow matching over ten RDP keypoints, with a U-Net", {}),
    "paper-no-fm": Definition("The paper's, with diffusion in place of flow matching", {"objective": "ddpm"}),
    "paper-no-od": Definition("The paper's, in map coordinates and with no OD head", {"od": False}),
    "paper-no-rdp": Definition("The paper's, over 120 points in place of keypoints", RAW),
    "paper-no-rdp-od": Definition("The paper's, over 120 points in map coordinates", RAW | {"od": False}),
    "difftraj": Definition(
        "Baseline: diffusion over 120 points in map coordinates", RAW | {"od": False, "objective": "ddpm"}
    ),
    "trajvae": Definition("Baseline: a variational autoencoder of LSTMs", ONE_STEP | {"objective": "vae"}),
    "trajgan": Definition(
        "Baseline: an adversarial pair of LSTMs", ONE_STEP | {"objective": "gan", "momentum": 0.5}
    ),
}
RECIPES = {name: definition.description for name, definition in DEFINITIONS.items()}


def kind_of(research: bool) -> type[DefaultRecipe] | type[ResearchRecipe]:
    return ResearchRecipe if research else DefaultRecipe


def define(recipe: str, changes: Mapping[str, Any]) -> Definition:
    """A named recipe with some settings changed, all of them checked."""
    if recipe not in DEFINITIONS:
        raise TrajFlowError(f"Unknown recipe {recipe!r}. Choose one of: {', '.join(RECIPES)}.")
    description, settings, research = DEFINITIONS[recipe]
    kinds = (
        {name: type(value) for name, value in asdict(ResearchSettings()).items()}
        if research
        else {"atlas": bool, "flow": bool, "width": int, "steps": int}
    )
    for name, value in changes.items():
        if name not in kinds:
            raise TrajFlowError(f"The recipe {recipe} has no setting {name!r}. It has: {', '.join(kinds)}.")
        if type(value) is not kinds[name] and (type(value), kinds[name]) != (int, float):
            wanted = {bool: "true or false", int: "a whole number", float: "a number", str: "a name"}
            raise TrajFlowError(f"The setting {name} must be {wanted[kinds[name]]}, not {value!r}.")
    settings = {**settings, **changes}
    if research:
        ResearchSettings(**settings)
    elif not 8 <= settings.get("width", 8) <= MAX_WIDTH:
        raise TrajFlowError(f"The setting width must be from 8 to {MAX_WIDTH}, not {settings['width']}.")
    elif settings.get("steps", 1) < 1:
        raise TrajFlowError(f"The setting steps must be at least 1, not {settings['steps']}.")
    return Definition(description, settings, research)
