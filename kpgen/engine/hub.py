"""Find a model by its name on the hub or its folder, and pin its version."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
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


def pinned(model: str | Path, revision: str | None = None) -> tuple[str, str]:
    """A model's name and commit, or a folder's whole path and fingerprint."""
    folder = Path(model).expanduser()
    if not folder.is_dir():
        return str(model), _commit(str(model), revision)
    if revision:
        raise ValueError(f"{model} is a folder, and only a model on the hub has revisions.")
    if not (folder / "config.json").is_file():
        raise FileNotFoundError(f"{folder.resolve()} is not a model's folder: it has no config.json.")
    return str(folder.resolve()), fingerprint(folder)


@cache
def _commit(name: str, revision: str | None) -> str:
    try:
        return hub_file(name, "config.json", revision).parent.name
    except OSError as error:
        reason = " ".join(str(error).split())
        raise OSError(f"no folder is called {name!r}, and the hub gave no such model. {reason}") from None


def hub_file(model: str, name: str, revision: str | None) -> Path:
    """One file of a model. If the hub cannot be reached, the copy in the cache will do."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache  # a server has no need of it

    try:
        return Path(hf_hub_download(model, name, revision=revision))
    except Exception as error:  # the hub lets through the errors of its two HTTP clients
        with suppress(ValueError):  # not a model's name
            if isinstance(cached := try_to_load_from_cache(model, name, revision=revision), str):
                return Path(cached)
        raise OSError(str(error)) from None


@contextmanager
def without_loading_bar() -> Iterator[None]:
    """Transformers' bar for reading weights would break into kpgen's own. Downloads keep theirs."""
    from transformers.utils import logging  # a rerun of stored samples has no need of it

    hook = logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **{**kwargs, "disable": True}))
    try:
        yield
    finally:
        logging.set_tqdm_hook(hook)
