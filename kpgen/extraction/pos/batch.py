"""Run spaCy on a batch of documents."""

import re
from collections.abc import Sequence
from itertools import accumulate, islice
from typing import Any, NamedTuple

from kpgen.extraction.pos.pipeline import DEFAULT_PIPELINE, load_pipeline
from kpgen.extraction.tokens import Tokens

# This much text stays in the CPU's cache, so it is tagged faster than spaCy's batches of 256 documents.
BATCH_CHARACTERS = 20_000

_PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n")
# spaCy's tokenizer takes quadratic time on a long run without a space, and fails on half a surrogate pair.
_UNREADABLE = re.compile(r"[!-~]{300,}|[^\w ]{300,}|[\ud800-\udfff]")
# The tagger needs 12 kB a token, so a long text goes in pieces that end with a sentence, or at least a word.
_UP_TO = f".{{1,{BATCH_CHARACTERS}}}"
_PIECE = re.compile(rf"{_UP_TO}(?:\Z|(?<=[.!?]\s))|{_UP_TO}(?<=\s)|{_UP_TO}", re.DOTALL)
_NAME = re.compile(r"(?<![\w/])(?:[A-Z]#|[A-Z][A-Z\d]{0,4}/[A-Z][A-Z\d]{0,4}(?![\w/+#]))(?!\w)")


class Text(NamedTuple):
    """A benchmark's text is `as_is`: it keeps paper B's tokens, in which `C#` and `TCP/IP` are split."""

    title: str
    abstract: str
    as_is: bool = False


def tag_batch(texts: Sequence[Text], pipeline: str) -> list[Tokens]:
    """The tokens of each text, read as `title + ". " + abstract`."""
    nlp = load_pipeline(pipeline)
    fields = [(_tidy(title), _tidy(abstract)) for title, abstract, _ in texts]
    pieces = [_PIECE.findall(_joined(*map(_for_tagger, pair))) for pair in fields]
    tagged = nlp.pipe((piece for own in pieces for piece in own), batch_size=len(texts))
    tokens = []
    for text, own, pair in zip(texts, pieces, fields, strict=True):
        rows = [row for doc in islice(tagged, len(own)) for row in _rows(doc, pipeline)]
        tokens.append(_tokens(rows if text.as_is else _with_whole_names(rows, _joined(*pair)), *pair))
    return tokens


def _tidy(text: str) -> str:
    """Single spaces, so that a wrapped line cuts no phrase. A blank line still does."""
    paragraphs = (" ".join(part.split()) for part in _PARAGRAPH_BREAK.split(text))
    return _UNREADABLE.sub("…", "\n".join(filter(None, paragraphs)))


def _for_tagger(text: str) -> str:
    """In capitals every word looks like a proper noun. "İ" is replaced since it would grow in lower case."""
    return text.replace("İ", "i").lower() if text.isupper() and " " in text else text


def _joined(title: str, abstract: str) -> str:
    return f"{title}. {abstract}" if title else abstract


def _rows(doc: Any, pipeline: str) -> list[list[int]]:
    if not doc.has_annotation("POS"):
        raise ValueError(
            f"the spaCy pipeline {pipeline!r} gives no parts of speech. Name one that does, "
            f"such as {DEFAULT_PIPELINE!r}."
        )
    return doc.to_array(["LENGTH", "SPACY", "POS", "SENT_START"]).tolist()


def _with_whole_names(rows: list[list[int]], text: str) -> list[list[int]]:
    """`C#`, `I/O` and `TCP/IP` as one proper noun each, where spaCy made several tokens of them."""
    from spacy.parts_of_speech import IDS

    inside = {at for name in _NAME.finditer(text) for at in range(name.start() + 1, name.end())}
    if not inside:
        return rows
    joined: list[list[int]] = []
    start = 0
    for length, space, part, opens in rows:
        if start in inside:
            joined[-1][:3] = joined[-1][0] + length, space, IDS["PROPN"]
        else:
            joined.append([length, space, part, opens])
        start += length + space
    return joined


def _tokens(rows: list[list[int]], title: str, abstract: str) -> Tokens:
    """The tagger's tokens, spelt as in the text rather than as the tagger was shown them."""
    from spacy.parts_of_speech import NAMES

    text = _joined(title, abstract)
    starts = accumulate((length + space for length, space, _, _ in rows), initial=0)
    spans = [(start, start + row[0]) for start, row in zip(starts, rows, strict=False)]
    words = [text[start:end] for start, end in spans]
    sentence_starts = {at for at, row in enumerate(rows) if row[3] == 1}
    for at, (start, end) in enumerate(spans):
        if start < len(title) < end:  # "vitamin C" has swallowed the full stop that ends the title
            words[at] = text[start : len(title)]
            sentence_starts.add(at + 1)
    # A word on its own gives the tagger nothing to go by, and it is the only keyphrase there can be.
    alone = " " not in text.strip() and sum(any(map(str.isalpha, word)) for word in words) == 1
    tags = ["NOUN" if alone else NAMES[row[2]] for row in rows]
    return Tokens.of(words, tags, [row[1] for row in rows], sorted(sentence_starts - {len(rows)}))
