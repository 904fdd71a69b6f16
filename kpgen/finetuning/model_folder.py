"""The folder that fine-tuning writes: whose it is, how far it has come, and what it scored."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from kpgen import paths
from kpgen.atomic import replacing

RECORD = "finetuning.json"
CONFIG = "config.json"  # a folder that has it passes for a model


def digest(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


class ModelFolder:
    """A folder that is new, empty, or that of a run with the same `settings`. Any other is refused."""

    def __init__(self, path: str | Path | None, settings: dict[str, Any]) -> None:
        default = paths.cache() / "models" / f"{Path(settings['model']).name}-{digest(settings)}"
        self.path = default if path is None else Path(path).expanduser()
        self.checkpoints = self.path / "checkpoints"
        self._settings = settings
        self._record = self._checked_record()

    @property
    def finished(self) -> bool:
        return self.has_model and "scores" in self._record

    @property
    def has_model(self) -> bool:
        return (self.path / CONFIG).is_file()

    @contextmanager
    def claim(self, device: str) -> Iterator[None]:
        """Keep other runs out, and mark the folder as this one's."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / ".lock").acquire(blocking=False)
        except Timeout:
            raise OSError(
                f"another run is training in {self.path}. Wait for it, or name another folder."
            ) from None
        with lock:
            earlier = self._checked_record().get("device", device)
            if earlier != device and self._has_checkpoint() and not self.has_model:  # its batches differ
                raise ValueError(f"the run in {self.path} began on {earlier}. Go on with that device.")
            self._write({"settings": self._settings, "device": device})
            yield

    @contextmanager
    def receive(self) -> Iterator[Path]:
        """A place to save the model in. The folder passes for a model only once it has every file."""
        place = self.checkpoints / "merged"
        place.mkdir(parents=True, exist_ok=True)
        yield place
        for file in sorted(place.iterdir(), key=lambda file: file.name == CONFIG):
            shutil.copymode(self.path / RECORD, file)  # safetensors lets only the owner read its files
            file.replace(self.path / file.name)

    def finish(self, **results: Any) -> None:
        shutil.rmtree(self.checkpoints, ignore_errors=True)
        self._write(self._record | results)

    def summary(self) -> str:
        record = self._record
        trained = f"Fine-tuned {Path(self._settings['model']).name} on {record['trained_on']:,} documents."
        if not record["scores"]:
            return f"{trained} None was held out, so there is no validation score."
        present, absent = record["scores"]["present/f1@m"], record["scores"]["absent/f1@m"]
        low, high = present["interval"]
        return (
            f"{trained} On {len(record['held_out']):,} others, its greedy present F1@M is "
            f"{present['score']:.1f} (95% interval {low:.1f} to {high:.1f}), "
            f"and its absent F1@M {absent['score']:.1f}."
        )

    def _checked_record(self) -> dict[str, Any]:
        advice = "Name a new folder, or delete that one."
        if self.path.exists() and not self.path.is_dir():
            raise FileExistsError(f"{self.path} is a file, and a model is a folder. Name a new one.")
        if not any(self.path.glob("[!.]*")):
            return {}
        try:
            record = json.loads((self.path / RECORD).read_bytes())
            changed = [name for name, value in self._settings.items() if record["settings"][name] != value]
        except FileNotFoundError, ValueError, KeyError, TypeError:
            raise FileExistsError(f"{self.path} already holds other files. Name a new folder.") from None
        # A run that failed before its first checkpoint has left nothing to lose.
        if changed and (self.has_model or self._has_checkpoint()):
            raise FileExistsError(f"{self.path} holds a run that differs in {', '.join(changed)}. {advice}")
        return record

    def _has_checkpoint(self) -> bool:
        return any(self.checkpoints.glob("checkpoint-*"))

    def _write(self, record: dict[str, Any]) -> None:
        with replacing(self.path / RECORD) as partial:
            partial.write_text(json.dumps(record, indent=2, default=int) + "\n", encoding="utf-8")
        self._record = record
