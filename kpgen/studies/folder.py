"""A run's folder: its name, and the files that one notebook leaves in it for the next."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from itertools import repeat
from pathlib import Path
from typing import Any

from kpgen.corpus.loading import is_name
from kpgen.engine.hub import fingerprint
from kpgen.readers.listing import list_files

# These decide which documents a benchmark's name stands for, and which server a model's name.
_SETTINGS = ("KPGEN_DATA", "OPENAI_BASE_URL")
_DOCUMENTS = ("dataset", "train", "examples_from")  # these may name a folder, or one file of a pair


def run_folder(parent: Path, study: str, changed: dict[str, Any], identity: dict[str, Any]) -> Path:
    """Named by the study, the `changed` parameters, and a hash of `identity` and the files it names."""
    contents = [
        _documents_fingerprint(text, parent) if name in _DOCUMENTS else _fingerprint(text)
        for name, text in _texts(identity)
    ]
    settings = [os.environ.get(name, "") for name in _SETTINGS]
    digest = hashlib.sha256(json.dumps([identity, contents, settings], sort_keys=True).encode())
    words = "_".join([study, *(f"{name}-{_slug(value)}" for name, value in changed.items())])
    return parent / f"{words[:64]}_{digest.hexdigest()[:10]}"


def left_by(notebook: str, path: Path) -> Path:
    """`path`, or an error that names the notebook which writes it."""
    if not path.exists():
        raise FileNotFoundError(f"there is no {path}. Run {notebook} with the same parameters first.")
    return path


def fresh(path: Path) -> Path:
    """`path`, with its folder made."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _texts(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Each text within `value`, and the name of its setting."""
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, list | dict):
        for own, item in value.items() if isinstance(value, dict) else zip(repeat(name), value):
            yield from _texts(item, own)


def _documents_fingerprint(source: str, results: Path) -> list[tuple[str, str | None]]:
    """The name and hash of each file that `load` would read. A benchmark's name has none."""
    path = Path(source).expanduser().resolve()
    if is_name(source) or not path.exists():
        return []
    if results.resolve().is_relative_to(path):
        raise ValueError(f"results in {results} would be read as part of {path}. Put `out` elsewhere.")
    return [(os.path.relpath(file, path), _fingerprint(str(file))) for file in list_files(path)]


def _fingerprint(text: str) -> str | None:
    """A hash of the file or the model's folder that `text` names."""
    try:
        path = Path(text).expanduser()
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        if text and (path / "config.json").is_file():
            return fingerprint(path)
    except (OSError, RuntimeError):  # not every text can be a path: too long, or `~` and no user's name
        pass
    return None


def _slug(value: Any) -> str:
    items = value if isinstance(value, list) else [value]
    last_parts = "+".join(re.split(r"[/\\]", str(item).rstrip("/\\"))[-1] for item in items)
    return re.sub(r"[^A-Za-z0-9.+]+", "-", last_parts).strip("-.")[:28]
