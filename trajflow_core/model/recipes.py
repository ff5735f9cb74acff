"""The recipes by name. Each is a kind of generator and a line of settings."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any, NamedTuple

from ..errors import Option, TrajFlowError

UNHARMONIZED = {"harmonizer": "direct_k", "k": 120}
ONE_STEP = UNHARMONIZED | {"od": False, "backbone": "lstm", "schedule": "decay", "rate": 1e-3}


class Kind(NamedTuple):
    """Where a kind of recipe lives. By name, so that generating imports no training and no research."""

    recipe: str  # the class, which follows `recipe.Recipe`
    learn: str  # a function from a TrainingSet, a TrainingRun and settings to one


DEFAULT = Kind("trajflow_core.model.default:DefaultRecipe", "trajflow_core.training.default:learn_default")
RESEARCH = Kind("trajflow_core.paper.recipe:ResearchRecipe", "trajflow_core.paper.learning:learn_research")


class Definition(NamedTuple):
    description: str
    settings: dict[str, Any]
    kind: Kind = RESEARCH

    @property
    def research(self) -> bool:
        """Whether it is one of the paper's recipes or baselines, which are never protected."""
        return self.kind != DEFAULT


DEFINITIONS = {
    "default": Definition("A small flow whose curves follow the streets", {}, DEFAULT),
    "default-no-atlas": Definition("The default's flow alone, off the streets", {"atlas": False}, DEFAULT),
    "default-no-flow": Definition(
        "The default's atlas alone, along straight lines", {"flow": False}, DEFAULT
    ),
    "paper": Definition("The paper's: flow matching over ten RDP keypoints, with a U-Net", {}),
    "paper-no-fm": Definition("The paper's, with diffusion in place of flow matching", {"objective": "ddpm"}),
    "paper-no-od": Definition("The paper's, in map coordinates and with no OD head", {"od": False}),
    "paper-no-rdp": Definition("The paper's, over 120 points in place of keypoints", UNHARMONIZED),
    "paper-no-rdp-od": Definition(
        "The paper's, over 120 points in map coordinates", UNHARMONIZED | {"od": False}
    ),
    "difftraj": Definition(
        "Baseline: diffusion over 120 points in map coordinates",
        UNHARMONIZED | {"od": False, "objective": "ddpm"},
    ),
    "trajvae": Definition("Baseline: a variational autoencoder of LSTMs", ONE_STEP | {"objective": "vae"}),
    "trajgan": Definition(
        "Baseline: an adversarial pair of LSTMs", ONE_STEP | {"objective": "gan", "momentum": 0.5}
    ),
}
RECIPES = {name: definition.description for name, definition in DEFINITIONS.items()}


def class_of(recipe: str) -> Any:
    return resolve_name(define(recipe, {}).kind.recipe)


def define(recipe: str, changes: Mapping[str, Any]) -> Definition:
    """A named recipe with some settings changed, all of them checked."""
    if recipe not in DEFINITIONS:
        raise TrajFlowError(
            f"Unknown recipe {recipe!r}. Choose one of: {', '.join(RECIPES)}.", Option("recipe")
        )
    definition = DEFINITIONS[recipe]
    recipe_class, settings = resolve_name(definition.kind.recipe), {**definition.settings, **changes}
    types = recipe_class.SETTINGS
    for name, value in changes.items():
        if name not in types:
            raise TrajFlowError(f"The recipe {recipe} has no setting {name!r}. It has: {', '.join(types)}.")
        if type(value) is not types[name] and (type(value), types[name]) != (int, float):
            wanted = {bool: "true or false", int: "a whole number", float: "a number", str: "a name"}
            raise TrajFlowError(f"The setting {name} must be {wanted[types[name]]}, not {value!r}.")
    recipe_class.check_settings(settings)
    return definition._replace(settings=settings)
