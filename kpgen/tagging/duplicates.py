"""What a collection has twice: records that overlapping exports repeat, and spellings of one phrase."""

import sqlite3
import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from hashlib import blake2b

import pandas as pd

from kpgen.corpus.documents import readable
from kpgen.text.spelling import cased_tokens, is_common_word, is_name, letters, spelling_key
from kpgen.text.tokens import spans

# What the records' own texts show a spelling with capitals to be. The highest holds for all of them.
_UNKNOWN, _COMMON_WORD, _NAME = range(3)


class Repeats:
    """Remembers the records that it is shown.

    A record is a repeat if it shares its title and one more thing with an earlier one: the abstract, the DOI
    or the id. A title alone will not do (`Editorial`), nor a DOI (a book's chapters), nor an id (`1`).
    """

    def __init__(self) -> None:
        self._database = scratch_database(self, "CREATE TABLE seen (mark PRIMARY KEY, id) WITHOUT ROWID")

    def first_ids(self, docs: pd.DataFrame) -> list[str]:
        """For each document, the id of the earlier one that it repeats, or ""."""
        docs = readable(docs)
        names = ("id", "title", "abstract", "doi", "source_id")
        columns = (docs[name].fillna("").tolist() if name in docs else [""] * len(docs) for name in names)
        firsts = []
        for id_, *fields in zip(*columns, strict=True):
            marks = _marks(*fields)
            seen = (self._database.execute("SELECT id FROM seen WHERE mark = ?", [mark]) for mark in marks)
            first = next((row[0] for rows in seen for row in rows), "")
            self._database.executemany(
                "INSERT OR IGNORE INTO seen VALUES (?, ?)", [(mark, first or id_) for mark in marks]
            )
            firsts.append(first)
        return firsts


def _marks(title: str, abstract: str, doi: str, source_id: str) -> list[bytes]:
    title, abstract = letters(title), letters(abstract)
    shared = [abstract, doi, source_id] if title else [abstract]
    return [
        blake2b(ascii((title, kind, text)).encode(), digest_size=12).digest()
        for kind, text in enumerate(shared)
        if text
    ]


class Spellings:
    """Counts how a collection spells its phrases. The order in which they are added makes no difference."""

    def __init__(self, key: Callable[[str], str] = spelling_key) -> None:
        self._key = key
        self._database = scratch_database(
            self, "CREATE TABLE uses (key, phrase, count, kind, PRIMARY KEY (key, phrase)) WITHOUT ROWID"
        )

    def add(self, docs: pd.DataFrame, phrases: Iterable[Iterable[str]]) -> None:
        """Count each document's phrases. Its own text says which of them are names."""
        counts: Counter[str] = Counter()
        kinds: dict[str, int] = {}
        for own, *texts in zip(phrases, docs["title"].tolist(), docs["abstract"].tolist(), strict=True):
            for phrase in own:
                counts[phrase] += 1
                if phrase.islower() or kinds.get(phrase) == _NAME:
                    continue
                if is_name(phrase, texts):
                    kinds[phrase] = _NAME
                elif phrase not in kinds and phrase.isalpha() and is_common_word(phrase, texts):
                    kinds[phrase] = _COMMON_WORD
        self._database.executemany(
            "INSERT INTO uses VALUES (?, ?, ?, ?) "
            "ON CONFLICT DO UPDATE SET count = count + excluded.count, kind = MAX(kind, excluded.kind)",
            [
                (self._key(phrase), phrase, count, kinds.get(phrase, _UNKNOWN))
                for phrase, count in counts.items()
            ],
        )

    def __contains__(self, phrase: str) -> bool:
        query = "SELECT 1 FROM uses WHERE key = ? AND phrase = ?"
        return bool(self._database.execute(query, [self._key(phrase), phrase]).fetchone())

    def of(self, phrase: str) -> str:
        """The commonest spelling that is sure to mean what `phrase` does."""
        uses = self._database.execute(
            "SELECT phrase, count, kind FROM uses WHERE key = ?", [self._key(phrase)]
        ).fetchall()
        if len(uses) == 1 and uses[0][0] == phrase:
            return phrase
        uses.sort(key=lambda use: (-use[1], capitals(use[0]), use[0]))
        kinds = {spelling: kind for spelling, _, kind in uses}
        plain = [spelling for spelling in kinds if not capitals(spelling)]
        alike = [spelling for spelling, kind in kinds.items() if kind == kinds.get(phrase)]
        if not capitals(phrase):
            choices = plain
        elif kinds.get(phrase) == _COMMON_WORD:
            choices = plain or alike
        elif kinds.get(phrase) == _NAME:
            choices = alike
        else:  # a title or the start of a sentence may have given it its capitals
            choices = [other for other in kinds if kinds[other] == _NAME or other in plain] or list(kinds)
        best = choices[0] if choices else phrase
        # With no other word to go by, `Windows` must not become `window`, nor `Williams` `William`.
        return phrase if _is_unsure(phrase, kinds.get(phrase)) and best.lower() != phrase.lower() else best

    def counts(self) -> Iterator[tuple[str, int, bool]]:
        """Each phrase that was added, its count, and whether it may be a name."""
        for phrase, count, kind in self._database.execute("SELECT phrase, count, kind FROM uses"):
            yield phrase, count, kind == _NAME or _is_unsure(phrase, kind)

    def changes(self) -> Iterator[tuple[str, str]]:
        """Each phrase that takes another spelling, with that spelling."""
        rows = self._database.execute(
            "SELECT phrase FROM uses WHERE key IN (SELECT key FROM uses GROUP BY key HAVING COUNT(*) > 1)"
        )
        return ((phrase, spelling) for (phrase,) in rows if (spelling := self.of(phrase)) != phrase)


def _is_unsure(phrase: str, kind: int | None) -> bool:
    return phrase.istitle() and phrase.isalpha() and kind != _COMMON_WORD


def capitals(phrase: str) -> int:
    """How many tokens have a capital, not counting acronyms such as `DNA` and `fMRI`."""
    if phrase.islower():
        return 0
    written = zip(cased_tokens(phrase), spans(phrase), strict=False)
    return sum(not token.acronym and any(map(str.isupper, phrase[a:b])) for token, (_, a, b) in written)


def scratch_database(owner: object, schema: str) -> sqlite3.Connection:
    """A database that lasts as long as `owner`, and leaves no file behind even after a kill."""
    database = sqlite3.connect("", check_same_thread=False)
    weakref.finalize(owner, database.close)
    database.executescript(schema)
    return database
