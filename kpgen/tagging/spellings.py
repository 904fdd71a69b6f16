"""One spelling for each phrase across a collection."""

from collections import Counter
from collections.abc import Iterable

from kpgen.tagging.scratch import scratch_database
from kpgen.text.spelling import spelling_key


class Spellings:
    """Counts how a collection spells its phrases. The order in which they are added makes no difference."""

    def __init__(self) -> None:
        self._database = scratch_database(
            self, "CREATE TABLE uses (key, phrase, capitals, count, PRIMARY KEY (key, phrase)) WITHOUT ROWID"
        )

    def add(self, phrases: Iterable[str]) -> None:
        self._database.executemany(
            "INSERT INTO uses VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count",
            [(spelling_key(p), p, _capitals(p), count) for p, count in Counter(phrases).items()],
        )

    def of(self, phrase: str) -> str:
        """The commonest spelling; in a tie, the one with the fewest capitals that a title gave it."""
        best = self._database.execute(
            "SELECT phrase FROM uses WHERE key = ? ORDER BY count DESC, capitals, phrase LIMIT 1",
            [spelling_key(phrase)],
        ).fetchone()
        return best[0] if best else phrase


def _capitals(phrase: str) -> int:
    """Words in title case, or long ones in capitals. Those of `DNA` and `fMRI` are the phrase's own."""
    return sum(word.istitle() or (word.isupper() and len(word) > 4) for word in phrase.split())
