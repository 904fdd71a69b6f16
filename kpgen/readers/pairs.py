"""Read a corpus kept as two files of equal length: a text on each line of one, its gold in the other."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from kpgen.readers.decoding import read_lines

_PARTNERS = {"src": "trg", "context": "allkeywords"}
_SIDE = re.compile(r"(?<![^\W_])(src|trg|context|allkeywords)(?=\.txt(?:\.gz)?$)")


def find_pair(path: Path) -> tuple[Path, Path] | None:
    """The file of texts and the file of gold, if `path` is one of them and the other lies beside it."""
    if side := _SIDE.search(path.name):
        sides = next(sides for sides in _PARTNERS.items() if side[1] in sides)
        texts, gold = (path.with_name(_SIDE.sub(name, path.name)) for name in sides)
        if texts.is_file() and gold.is_file():
            return texts, gold
    return None


def paired_records(texts: Path, gold: Path) -> Iterator[dict[str, str]]:
    """A record for each line, blank or not, since only its number ties the two files."""
    for source, target in zip_longest(read_lines(texts), read_lines(gold)):
        if source is None or target is None:
            shorter, longer = (texts, gold) if source is None else (gold, texts)
            raise ValueError(f"{shorter} has fewer lines than {longer}, so their lines cannot be paired.")
        yield {"source": source.rstrip("\r\n"), "target": target.rstrip("\r\n")}
