"""The providers in outlines/, which are read and never asked for a plan. See docs/catalog.md."""

from pathlib import Path

FOLDER = Path(__file__).parents[2] / "outlines"
PROVIDERS = sorted(file.stem for file in FOLDER.glob("*.toml"))
