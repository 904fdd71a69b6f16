"""Files that one notebook leaves in the run's folder for the next."""

from pathlib import Path


def left_by(notebook: str, path: Path) -> Path:
    """`path`, or an error that names the notebook which writes it."""
    if not path.exists():
        raise FileNotFoundError(f"there is no {path}. Run {notebook} with the same parameters first.")
    return path


def fresh(path: Path) -> Path:
    """`path`, with its folder made."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
