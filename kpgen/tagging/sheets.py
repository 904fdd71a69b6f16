"""The columns of each output. The user's own all stay, under another name where kpgen needs theirs."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any, NamedTuple, TypeAlias

from kpgen.tagging.export import Sheet
from kpgen.tagging.tagged import Span, Tagged

NOTE = "keyphrases_note"
LONG_HEADER = ["id", "rank", "phrase", "score", "present", "offsets"]
_ADDED = ["keyphrases", NOTE]
_DIGITS = 4


class Record(NamedTuple):
    id: str
    cells: list[Any]  # the user's, one for each of their columns
    tagged: Tagged
    note: str
    repeat: bool


Records: TypeAlias = Callable[[], Iterable[Record]]


def wide_table(columns: list[str], records: Records, with_ids: bool) -> Sheet:
    """The user's table, then the phrases joined as VOSviewer and bibliometrix expect."""

    def rows() -> Iterator[list[Any]]:
        for record in records():
            joined = "; ".join(phrase.text.replace(";", ",") for phrase in record.tagged.cut)
            yield [*record.cells, joined, record.note, *[record.id] * with_ids]

    added = [*_ADDED, *["record_id"] * with_ids]
    return Sheet([*_making_room(columns, added), *added], rows)


def objects(columns: list[str], records: Records, own_ids: bool) -> Sheet:
    """One object for each record, as `kpgen score` reads it. `own_ids`: the user's `id` column will do."""
    added = [*_ADDED, "ranking", "details"]
    names = _making_room(columns, added)
    kept = [at for at, name in enumerate(names) if name != "id" or not own_ids]
    if "id" in names and not own_ids:
        names[names.index("id")] = _free("source_id", names)

    def rows() -> Iterator[list[Any]]:
        for id_, cells, tagged, note, _ in records():
            details = [
                {
                    "phrase": phrase.text,
                    "score": round(phrase.score, _DIGITS),
                    "present": phrase.present,
                    "offsets": [span._asdict() for span in phrase.offsets or ()],
                }
                for phrase in tagged.cut
            ]
            cut, ranking = ([phrase.text for phrase in phrases] for phrases in (tagged.cut, tagged.ranking))
            yield [id_, *(cells[at] for at in kept), cut, note, ranking, details]

    return Sheet(["id", *(names[at] for at in kept), *added], rows)


def long_table(records: Records) -> Sheet:
    """A row for each phrase. Repeated records are left out, so that counts made from it are right."""

    def rows() -> Iterator[list[Any]]:
        for record in records():
            for rank, (text, score, present, offsets) in enumerate(
                () if record.repeat else record.tagged.cut, 1
            ):
                yield [record.id, rank, text, round(score, _DIGITS), present, _places(offsets or [])]

    return Sheet(LONG_HEADER, rows)


def listing(records: Records) -> Iterator[str]:
    """Lines to read in a terminal."""
    for record in records():
        phrases = "; ".join(phrase.text for phrase in record.tagged.cut)
        line = f"{record.id}: {phrases}{' ' * bool(phrases)}{f'({record.note})' * bool(record.note)}"
        yield "".join(filter(str.isprintable, line)).rstrip() + "\n"  # no escape code reaches the terminal


def _places(offsets: list[Span]) -> str:
    return "; ".join(f"{field} {start}-{end}" for field, start, end in offsets)


def _making_room(columns: list[str], added: list[str]) -> list[str]:
    names = list(columns)
    for at, name in enumerate(columns):
        if name.strip().lower() in added:
            names[at] = _free(f"input_{name}", names)
    return names


def _free(name: str, names: list[str]) -> str:
    taken = {other.lower() for other in names}
    choices = (f"{name}_{number}" if number > 1 else name for number in count(1))
    return next(choice for choice in choices if choice.lower() not in taken)
