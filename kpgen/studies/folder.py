"""A run's folder: its name, and the files that one notebook leaves in it for the next."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Collection, Iterator
from itertools import repeat
from pathlib import Path
from typing import Any

from kpgen.corpus.loading import is_name
from kpgen.readers.listing import list_files
from kpgen.studies.systems import file_of

# These decide which documents a benchmark's name stands for, and which server a model's name.
_ENVIRONMENT = ("KPGEN_DATA", "OPENAI_BASE_URL")
_DOCUMENTS = ("dataset", "train", "examples_from")  # these may name a folder, or one file of a pair
_RECORD = ".run.json"


class RunFolder:
    """The folder of one set of settings, named by the study, the `changed` settings and a hash of all.

    A stage depends on a `late` setting only once a notebook has `listed` it. So runs that differ only in
    late settings share their earlier stages' files.
    """

    def __init__(
        self, out: Path, study: str, changed: dict[str, Any], settings: dict[str, Any], late: Collection[str]
    ) -> None:
        self._study, self._late = study, late
        self._digests = {
            name: _digest(value, _contents(name, value, out)) for name, value in settings.items()
        }
        words = "_".join([study, *(f"{name}-{_slug(value)}" for name, value in changed.items())])
        self.listed = set(late)
        self.borrows = True  # whether `read` also looks in other runs
        self.path = out / f"{words[:64]}_{self.key(late)[:10]}"

    def key(self, listed: Collection[str], *more: Any) -> str:
        """Equal in two runs if a stage that knows the `listed` late settings does the same in both."""
        unknown = set(self._late) - set(listed)
        known = {name: digest for name, digest in self._digests.items() if name not in unknown}
        return _digest(known, [os.environ.get(name, "") for name in _ENVIRONMENT], more)

    def write(self, name: str) -> Path:
        """The path for a file that this stage leaves."""
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        self.note("files", {name: [sorted(self.listed), self.key(self.listed)]})
        return self.path / name

    def read(self, name: str) -> Path:
        """The path of a file that an earlier stage left, here or in a run that shares that stage."""
        path = self.path / name
        shared = {
            folder / name: entry
            for folder, record in (runs(self.path.parent, self._study) if self.borrows else ())
            if (entry := record["files"].get(name)) and entry[1] == self.key(entry[0])
        }
        found = [file for file in (path, *shared) if file.is_file()]
        if not found:
            raise FileNotFoundError(
                f"there is no {name} in {self.path}. "
                f"Run the earlier notebooks of {self._study} first, with the same parameters."
            )
        if (newest := max(found, key=lambda file: file.stat().st_mtime_ns)) != path:
            self.copy(newest.parents[len(Path(name).parts) - 1], [name])
        return path

    def copy(self, other: Path, names: Collection[str]) -> None:
        """Take these files over from another run."""
        for name in names:
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(other / name, self.path / name)
        self.note(
            "files", {name: entry for name, entry in record_of(other)["files"].items() if name in names}
        )

    def note(self, part: str, entries: dict[str, Any], replace: bool = False) -> None:
        """Add to one part of the run's record."""
        record = record_of(self.path)
        record[part] = entries if replace else record[part] | entries
        (self.path / _RECORD).write_text(json.dumps(record, default=str), encoding="utf-8")


def record_of(folder: Path) -> dict[str, dict[str, Any]]:
    """What was injected into a run, which settings its notebooks listed, its files and its stages."""
    empty: dict[str, dict[str, Any]] = {"injected": {}, "listed": {}, "files": {}, "stages": {}}
    try:
        return empty | json.loads((folder / _RECORD).read_bytes())
    except OSError, ValueError:  # without its record, a run only cannot be reused
        return empty


def runs(out: Path, study: str) -> list[tuple[Path, dict[str, dict[str, Any]]]]:
    """The folder and record of each run of a study, the last one worked on first."""
    records = sorted(out.glob(f"{study}_*/{_RECORD}"), key=lambda path: -path.stat().st_mtime_ns)
    return [(path.parent, record_of(path.parent)) for path in records]


def _digest(*values: Any) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()


def _contents(setting: str, value: Any, out: Path) -> list[Any]:
    """The hashes of the files that a setting names."""
    if setting == "systems":
        return [[label, _fingerprint(file_of(source))] for label, source in value.items()]
    return [
        _documents_fingerprint(text, out) if name in _DOCUMENTS else _fingerprint(text)
        for name, text in _texts(value, setting)
    ]


def _texts(value: Any, name: str) -> Iterator[tuple[str, str]]:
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
            from kpgen.engine.hub import fingerprint  # slow to import

            return fingerprint(path)
    except OSError, RuntimeError:  # not every text can be a path: too long, or `~` and no user's name
        pass
    return None


def _slug(value: Any) -> str:
    items = value if isinstance(value, list | dict) else [value]
    last_parts = "+".join(re.split(r"[/\\]", str(item).rstrip("/\\"))[-1] for item in items)
    return re.sub(r"[^A-Za-z0-9.+]+", "-", last_parts).strip("-.")[:28]
