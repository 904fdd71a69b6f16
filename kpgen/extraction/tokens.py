"""A tagged document as plain data, which is all that candidates and rankers see of spaCy."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from kpgen.text.stemming import stem

# One letter for each Universal Dependencies tag, so that a grammar is a regular expression over a string.
TAGS = {
    "ADJ": "A", "ADP": "B", "ADV": "C", "AUX": "D", "CCONJ": "E", "DET": "F", "INTJ": "G", "NOUN": "N",
    "NUM": "H", "PART": "I", "PRON": "J", "PROPN": "P", "PUNCT": "K", "SCONJ": "L", "SYM": "S", "VERB": "V",
    "X": "X",
}  # fmt: skip
CONTENT_TAGS = TAGS["NOUN"] + TAGS["PROPN"] + TAGS["ADJ"]

# Formulas such as p<0.01, markup, and web, mail and DOI addresses. Node.js and ASP.NET are words.
_NOT_A_WORD = re.compile(r"[=<>≤≥\\{}]|://|^www\.|@[\w-]+\.|\.[a-z]{2,}/|^(doi:)?10\.\d{4,}/")


@dataclass(frozen=True, eq=False, slots=True)
class Tokens:
    """Parallel sequences, punctuation included. A token's offset is its index in them."""

    words: tuple[str, ...]
    terms: tuple[str, ...]  # lower-cased words
    stems: tuple[str, ...]
    tags: str  # letters of TAGS
    spaces: bytes  # 1 where a space follows
    sentence_starts: tuple[int, ...]

    @classmethod
    def of(
        cls, words: Iterable[str], tags: Iterable[str], spaces: Iterable[int], sentence_starts: Iterable[int]
    ) -> "Tokens":
        rows = list(map(_token, words, tags))
        spellings, terms, stems, letters = zip(*rows, strict=True) if rows else ((), (), (), ())
        return cls(spellings, terms, stems, "".join(letters), bytes(spaces), tuple(sentence_starts))

    def __len__(self) -> int:
        return len(self.words)

    def sentences(self) -> list[tuple[int, int]]:
        """Each sentence's first offset, and the offset after its last."""
        return list(zip(self.sentence_starts, (*self.sentence_starts[1:], len(self)), strict=False))

    def spelling(self, start: int, end: int) -> str:
        """The tokens from `start` up to `end` as the text has them."""
        if end == start + 1:
            return self.words[start]
        return "".join([self.words[at] + " " * self.spaces[at] for at in range(start, end)]).rstrip()


# The cache also makes documents share their strings.
@lru_cache(maxsize=2**17)
def _token(word: str, tag: str) -> tuple[str, str, str, str]:
    term = word.lower()
    letter = TAGS.get(tag, TAGS["X"])
    # The tagger takes "%", "0.42" and addresses for nouns, and paper B's pke then returns them as phrases.
    if letter in CONTENT_TAGS and (_NOT_A_WORD.search(term) or not any(map(str.isalpha, term))):
        letter = TAGS["NUM" if term[0].isdigit() and not _NOT_A_WORD.search(term) else "SYM"]
    return word, term, stem(term), letter
