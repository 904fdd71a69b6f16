"""The files that paths and folders stand for."""

import os
import re
import warnings
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from kpgen.readers.formats import SUFFIXES, split_name
from kpgen.readers.pairs import find_pair

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


class Source(NamedTuple):
    """A file to read, and the folder that the user named for it, if any."""

    path: Path
    folder: Path | None = None


def as_paths(paths: Paths) -> list[Path]:
    return [Path(path).expanduser() for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def sources(paths: Paths, skip: Collection[Path] = ()) -> list[Source]:
    """Each file once, in the order given. A pair of files is listed by its file of texts.

    skip: resolved paths that no folder stands for.
    """
    found: dict[Path, Source] = {}
    for given in as_paths(paths):
        for path, folder in _expanded(given):
            path = (find_pair(path) or (path,))[0]
            if folder is None or path.resolve() not in skip:
                found.setdefault(path.resolve(), Source(path, folder))
    if not found:
        raise ValueError("no file was named. Give at least one file or folder.")
    return list(found.values())


def list_files(paths: Paths, skip: Collection[Path] = ()) -> list[Path]:
    """Every file that reading `paths` opens."""
    with warnings.catch_warnings(action="ignore"):  # reading says what is skipped
        return [file for path, _ in sources(paths, skip) for file in find_pair(path) or (path,)]


def _expanded(path: Path) -> list[Source]:
    advice = f"kpgen reads {', '.join(SUFFIXES)}, gzipped or not. Save a PDF or Word file as .txt."
    if path.is_dir():
        files = sorted(_walk(path), key=_natural_order)
        known = [Source(file, path) for file in files if split_name(file)[1] in SUFFIXES]
        if not known:
            raise ValueError(f"the folder {path} has no file that can be read. {advice}")
        if skipped := [file for file in files if split_name(file)[1] not in SUFFIXES]:
            warnings.warn(f"Skipped {len(skipped):,} file(s), such as {skipped[0]}: {advice}", stacklevel=2)
        return known
    if not path.exists():
        raise FileNotFoundError(f"there is no file {path.absolute()}.")
    if not path.is_file():
        raise ValueError(f"{path} is a pipe or a device, which cannot be read twice. Save it as a file.")
    if split_name(path)[1] not in SUFFIXES:
        raise ValueError(f"cannot read {path}. {advice}")
    return [Source(path)]


def _walk(folder: Path) -> Iterator[Path]:
    """All but hidden files and what Office and macOS leave beside the user's own."""
    for path in folder.iterdir():
        if not path.name.startswith((".", "~$", "__MACOSX")):
            yield from _walk(path) if path.is_dir() and not path.is_symlink() else [path] * path.is_file()


def _natural_order(path: Path) -> tuple[str, Path]:
    """`part2` comes before `part10`, and `savedrecs` before `savedrecs (1)`."""
    name = path.with_name(split_name(path)[0]).as_posix().casefold()
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), path
