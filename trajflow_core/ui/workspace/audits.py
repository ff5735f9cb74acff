"""Each model's last audit. Its figures are exact, so it is kept apart from the model. It holds no trip."""

from dataclasses import replace

from ...auditing import Audit
from ...errors import Advice, Option
from . import home, models, read_json, write_json


def save(name: str, result: Audit, data: str | None) -> None:
    notes = [[note.text, note.options] for note in result.notes]
    write_json(models.file_about(name, "audits"), result.figures() | {"notes": notes, "data": data})


def read(name: str) -> Audit | None:
    """Or else the quick one that training ran, in model formats 1 and 2."""
    card = models.card_of(name)
    if not (figures := read_json(models.file_about(name, "audits")) or card.audit):
        return None
    notes = [
        Advice(text, tuple(Option(*option) for option in options))
        for text, options in figures.get("notes", [("This is the quick audit that training ran.", [])])
    ]
    return replace(Audit.from_figures(figures), notes=notes, name=name, card=card)


def follow_data(name: str, new_name: str | None) -> None:
    """When the data that they examined is renamed, or with no new name, deleted."""
    for path in (home() / "audits").glob("*.json"):
        saved = read_json(path)
        if saved["data"] == name and new_name:
            write_json(path, saved | {"data": new_name})
        elif saved["data"] == name:
            path.unlink()
