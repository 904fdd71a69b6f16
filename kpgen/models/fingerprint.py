"""Tell one version of a model's folder from another, without reading gigabytes of weights."""

from hashlib import sha256
from pathlib import Path

SLICES, SLICE_BYTES = 256, 2**16  # so a file of up to 16 MiB is read whole


def fingerprint(folder: Path) -> str:
    """A hash of each file's name, size and content; for a large one, of slices and its time of change."""
    digest = sha256()
    for path in sorted(path for path in folder.iterdir() if path.is_file()):
        size = path.stat().st_size
        stride = max(SLICE_BYTES, -(-size // SLICES))
        digest.update(
            f"{path.name} {size} {path.stat().st_mtime_ns if stride > SLICE_BYTES else ''}".encode()
        )
        with path.open("rb") as file:
            for start in range(0, size, stride):
                file.seek(start)
                digest.update(file.read(SLICE_BYTES))
    return digest.hexdigest()
