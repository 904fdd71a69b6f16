"""Write a file whole or not at all."""

import glob
import os
import platform
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from zlib import crc32

import psutil


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """A hidden file to write, which takes the place of `path` once it is complete.

    Each writer has its own, and the next writer of `path` clears away what a killed process left.
    """
    path = _target(path)
    # A process id means something only on its own machine, and a folder may be shared by several.
    prefix = f".{path.name[-50:]}.{crc32(platform.node().encode()):08x}-"
    partial = path.with_name(f"{prefix}{os.getpid()}-{secrets.token_hex(4)}.partial")
    try:
        _clear_abandoned(path.parent, prefix)
        # A private file stays private, also while it is written.
        partial.touch(path.stat().st_mode & 0o777 if path.exists() else 0o666, exist_ok=False)
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())  # some file systems report a full disk only now
        partial.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):
            raise OSError(f"cannot write {path}: {error.strerror}.") from None
        raise
    finally:
        partial.unlink(missing_ok=True)


def check_outputs(outputs: Sequence[str | Path], inputs: Iterable[Path]) -> None:
    """Refuse, before any work, an output that could not be written or would replace an input."""
    targets = list(map(_target, outputs))
    if len(set(targets)) < len(targets):
        raise ValueError("two outputs have the same path. Give each its own.")
    existing = list(filter(Path.exists, targets))
    for path in inputs:
        if any(map(path.samefile, existing)):
            raise ValueError(f"{path} is an input, and would be overwritten. Name another output.")


def _clear_abandoned(folder: Path, prefix: str) -> None:
    for partial in folder.glob(f"{glob.escape(prefix)}*-*.partial"):
        process = partial.name.removeprefix(prefix).partition("-")[0]
        if process.isdecimal() and not psutil.pid_exists(int(process)):
            with suppress(OSError):  # it is another user's, or another writer was quicker
                partial.unlink()


def _target(path: str | Path) -> Path:
    """The file that `path` stands for, once it is clear that a new one can take its place."""
    target = Path(path).expanduser().resolve()
    if target.exists() and not target.is_file():
        raise OSError(f"cannot write {path}: it is a folder or a device. Name a file.")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {target.parent}.")
    if not all(os.access(place, os.W_OK) for place in (target.parent, target) if place.exists()):
        raise PermissionError(f"cannot write {path}: permission denied.")
    return target
