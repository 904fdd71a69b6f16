"""The files that paths, folders and zip archives stand for."""

import os
import re
import warnings
import zipfile
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from kpgen.readers.decoding import File, check_encoding, check_unpacked
from kpgen.readers.formats import SUFFIXES, find_pair, split_name

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_HIDDEN = (".", "~$", "__MACOSX")  # also what Office and macOS leave beside the user's own files
_ADVICE = f"kpgen reads {', '.join(SUFFIXES)}, also gzipped or in a .zip. Save a .doc or .odt file as .docx."


class Source(NamedTuple):
    """A file to read, and the folder or archive that the user named for it, if any."""

    file: File
    folder: Path | None = None


def as_paths(paths: Paths) -> list[Path]:
    return [Path(path).expanduser() for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def sources(paths: Paths, skip: Collection[Path] = (), encoding: str | None = None) -> list[Source]:
    """Each file once, in the order given. A pair of files is listed by its file of texts.

    skip: resolved paths that no folder stands for.
    """
    check_encoding(encoding)
    found: dict[tuple[Path, int], Source] = {}
    for given in as_paths(paths):
        for file, folder in _expanded(given, encoding):
            file = (find_pair(file) or (file,))[0]
            path = file.on_disk.resolve()
            if folder in (None, file.on_disk) or path not in skip:
                found.setdefault(
                    (path, file.member.header_offset if file.member else 0), Source(file, folder)
                )
    if not found:
        raise ValueError("no file was named. Give at least one file or folder.")
    return list(found.values())


def list_files(paths: Paths, skip: Collection[Path] = ()) -> list[Path]:
    """Every file on disk that reading `paths` opens."""
    with warnings.catch_warnings(action="ignore"):  # reading says what is skipped
        files = [file for first, _ in sources(paths, skip) for file in find_pair(first) or (first,)]
    return list(dict.fromkeys(file.on_disk for file in files))


def _expanded(path: Path, encoding: str | None) -> list[Source]:
    if not path.exists():
        raise FileNotFoundError(f"there is no file {path.absolute()}.")
    if not path.is_dir() and not path.is_file():
        raise ValueError(f"{path} is a pipe or a device, which cannot be read twice. Save it as a file.")
    if path.is_file() and path.suffix.lower() != ".zip":
        if split_name(path)[1] not in SUFFIXES:
            raise ValueError(f"cannot read {path}. {_ADVICE}")
        return [Source(File(path, encoding))]
    files = sorted((_walk if path.is_dir() else _members)(path, encoding), key=_natural_order)
    known = [Source(file, path) for file in files if split_name(file.path)[1] in SUFFIXES]
    if not known:
        kind = "folder" if path.is_dir() else "archive"
        raise ValueError(f"the {kind} {path} has no file that can be read. {_ADVICE}")
    if skipped := [file for file in files if split_name(file.path)[1] not in SUFFIXES]:
        warnings.warn(f"Skipped {len(skipped):,} file(s), such as {skipped[0]}: {_ADVICE}", stacklevel=2)
    return known


def _walk(folder: Path, encoding: str | None) -> Iterator[File]:
    for path in folder.iterdir():
        if path.name.startswith(_HIDDEN):
            continue
        if path.is_dir() and not path.is_symlink():
            yield from _walk(path, encoding)
        elif path.is_file():
            yield from _members(path, encoding) if path.suffix.lower() == ".zip" else [File(path, encoding)]


def _members(path: Path, encoding: str | None) -> Iterator[File]:
    """The files in a zip archive, which are read from it and never written to disk."""
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError) as error:
        raise ValueError(f"{path} is not a whole zip archive: {error}.") from None
    check_unpacked(path, path.stat().st_size, sum(member.file_size for member in archive.infolist()))
    for member in archive.infolist():
        parts = [part for part in re.split(r"[/\\]", member.filename) if part not in ("", ".", "..")]
        if parts and not member.is_dir() and not any(part.startswith(_HIDDEN) for part in parts):
            if member.flag_bits & 1:
                raise ValueError(f"{path} needs a password. Unpack it first.")
            yield File(path.joinpath(*parts), encoding, archive, member)


def _natural_order(file: File) -> tuple[str, Path]:
    """`part2` comes before `part10`, and `savedrecs` before `savedrecs (1)`."""
    name = file.path.with_name(split_name(file.path)[0]).as_posix().casefold()
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), file.path
