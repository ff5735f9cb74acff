"""Files that sit beside the package in a checkout, and inside it once installed."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]

# A folder of their own, because Streamlit puts the app's folder on the import path.
INSTALLED = PACKAGE / "shipped"


def bundled(name: str) -> Path:
    """Where to find `app.py`, `checkpoints` or `data_samples`, or a path below one of them."""
    return (INSTALLED if INSTALLED.is_dir() else PACKAGE.parent) / name
