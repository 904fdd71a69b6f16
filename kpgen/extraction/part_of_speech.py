"""Tag documents with spaCy: each once, in batches, and on all cores if that pays."""

import random
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, MutableMapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, islice
from threading import Lock
from typing import Any, NamedTuple

import pandas as pd
from cachetools import LRUCache

from kpgen.corpus.documents import flags
from kpgen.extraction.masking import cited_authors, foreign_scripts
from kpgen.text.stemming import stem

DEFAULT_PIPELINE = "en_core_web_sm"
# The nouns of a fragment such as "Retrospective cohort study." have far less chance of being a verb.
MISSED_VERB = 0.05
_FINITE_VERBS = ("VB", "VBD", "VBP", "VBZ")
_UNUSED = ["parser", "senter", "ner", "lemmatizer", "trainable_lemmatizer", "entity_ruler", "textcat"]
MAX_CHARACTERS = 1_000_000
# Starting a process costs about as much as tagging half of this.
CHARACTERS_PER_PROCESS = 700_000
# This much text stays in the CPU's cache, so it is tagged faster than spaCy's batches of 256 documents.
BATCH_CHARACTERS = 20_000

_PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n")
# spaCy's tokenizer takes quadratic time on a long run without a space, and fails on half a surrogate pair.
_UNREADABLE = re.compile(r"[!-~]{300,}|[^\w ]{300,}|[\ud800-\udfff]")
# The tagger needs 12 kB a token, so a long text goes in pieces that end with a sentence, or at least a word.
_UP_TO = f".{{1,{BATCH_CHARACTERS}}}"
_PIECE = re.compile(rf"{_UP_TO}(?:\Z|(?<=[.!?]\s))|{_UP_TO}(?<=\s)|{_UP_TO}", re.DOTALL)
_NAME = re.compile(r"(?<![\w/])(?:[A-Z]#|[A-Z][A-Z\d]{0,4}/[A-Z][A-Z\d]{0,4}(?![\w/+#]))(?!\w)")

# One letter for each Universal Dependencies tag, so that a grammar is a regular expression over a string.
TAGS = {
    "ADJ": "A", "ADP": "B", "ADV": "C", "AUX": "D", "CCONJ": "E", "DET": "F", "INTJ": "G", "NOUN": "N",
    "NUM": "H", "PART": "I", "PRON": "J", "PROPN": "P", "PUNCT": "K", "SCONJ": "L", "SYM": "S", "VERB": "V",
    "X": "X",
}  # fmt: skip
CONTENT_TAGS = TAGS["NOUN"] + TAGS["PROPN"] + TAGS["ADJ"]

# Formulas such as p<0.01, markup, and web, mail and DOI addresses. Node.js and ASP.NET are words.
_NOT_A_WORD = re.compile(r"[=<>≤≥\\{}]|://|^www\.|@[\w-]+\.|\.[a-z]{2,}/|^(doi:)?10\.\d{4,}/")

_LOCK = Lock()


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
    ) -> Tokens:
        rows = list(map(_token, words, tags, strict=True))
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


class Text(NamedTuple):
    """A benchmark's text is `as_is`: it keeps paper B's tokens and tags."""

    title: str
    abstract: str
    as_is: bool = False


# Four million tokens are about 25,000 abstracts.
TAGGED: LRUCache[tuple[Text, str], Tokens] = LRUCache(4_000_000, lambda tokens: len(tokens) + 20)


def tokens_of(docs: pd.DataFrame, pipeline: str, processes: int | None = None) -> list[Tokens]:
    """The tokens of each document, remembered from an earlier call where possible."""
    check_lengths(docs)
    texts = map(Text, docs["title"].tolist(), docs["abstract"].tolist(), flags(docs, "as_is"), strict=True)
    return recall(
        TAGGED,
        [(text, pipeline) for text in texts],
        lambda missing: _tag_all([text for text, _ in missing], pipeline, processes),
    )


def check_lengths(docs: pd.DataFrame) -> None:
    """Refuse a document that is too long for the rankers."""
    for id_, title, abstract in zip(
        *(docs[name].tolist() for name in ("id", "title", "abstract")), strict=True
    ):
        if len(title) + len(". ") + len(abstract) > MAX_CHARACTERS:
            raise ValueError(
                f"document {id_!r} is longer than {MAX_CHARACTERS:,} characters. "
                "Split it into chapters or sections."
            )


def _tag_all(texts: list[Text], pipeline: str, processes: int | None) -> list[Tokens]:
    worthwhile = sum(len(text.title) + len(text.abstract) for text in texts) // CHARACTERS_PER_PROCESS
    if (processes or worthwhile) <= 1:
        return [tokens for batch in _batches(texts) for tokens in tag_batch(batch, pipeline)]
    import joblib

    processes = processes or min(joblib.cpu_count(), worthwhile)
    # The batches are the same for any number of processes, and so are the tags. joblib's default workers
    # never import the user's script, so they need no `if __name__ == "__main__"`.
    jobs = (joblib.delayed(tag_batch)(batch, pipeline) for batch in _batches(texts))
    return [tokens for batch in joblib.Parallel(n_jobs=processes)(jobs) for tokens in batch]


def _batches(texts: list[Text]) -> Iterator[list[Text]]:
    batch: list[Text] = []
    characters = 0
    for text in texts:
        size = len(text.title) + len(text.abstract)
        if batch and characters + size > BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
        batch.append(text)
        characters += size
    yield batch


def recall[K, V](
    cache: MutableMapping[K, V], keys: Sequence[K], compute: Callable[[list[K]], Iterable[V]]
) -> list[V]:
    """The value of each key. One call of `compute` supplies those that `cache` lacks.

    Everything is looked up before anything is added, so a loop over a collection larger than the cache
    still finds the part that fits.
    """
    with _LOCK:
        found = {key: cache[key] for key in keys if key in cache}
        if missing := [key for key in dict.fromkeys(keys) if key not in found]:
            found.update(zip(missing, compute(missing), strict=True))
        cache.update(found)
    return [found[key] for key in keys]


@lru_cache(maxsize=2)
def load_pipeline(name: str) -> Any:
    """The pipeline of that name or folder: tags and sentences only, with compounds kept whole."""
    # Importing spaCy takes seconds, which only tagging should pay. It also draws random numbers and adds
    # warning filters, and both belong to the caller.
    state = random.getstate()
    with warnings.catch_warnings():
        import spacy
        from spacy.lang.char_classes import HYPHENS
    random.setstate(state)

    try:
        nlp: Any = spacy.load(name, exclude=_UNUSED)
    except OSError as error:
        raise OSError(
            f"the spaCy pipeline {name!r} is not installed. Get it with: python -m spacy download {name}"
        ) from error
    if infixes := getattr(nlp.tokenizer, "infix_finditer", None):
        # "non-linear" is one word in paper B. Dashes still part words.
        pattern = infixes.__self__.pattern.replace(f"(?:{HYPHENS})", "(?:-{2,3}|—+)")
        nlp.tokenizer.infix_finditer = re.compile(pattern).finditer
    if "attribute_ruler" in nlp.pipe_names:
        # Every rule is tried on every token, and over a quarter of them set only lemmas and morphology.
        ruler = nlp.get_pipe("attribute_ruler")
        rules = [rule for rule in ruler.patterns if not set(rule["attrs"]) <= {"LEMMA", "MORPH"}]
        ruler.clear()
        ruler.add_patterns(rules)
    if "sentencizer" not in nlp.pipe_names:
        nlp.add_pipe("sentencizer")
    return nlp


def tag_batch(texts: Sequence[Text], pipeline: str) -> list[Tokens]:
    """The tokens of each text, read as `title + ". " + abstract`."""
    nlp = load_pipeline(pipeline)
    fields = [(_tidy(title), _tidy(abstract)) for title, abstract, _ in texts]
    pieces = [_PIECE.findall(_joined(*map(_for_tagger, pair))) for pair in fields]
    tagged = nlp.pipe((piece for own in pieces for piece in own), batch_size=len(texts))
    tokens = []
    for text, own, pair in zip(texts, pieces, fields, strict=True):
        docs = list(islice(tagged, len(own)))
        if not text.as_is:
            for at, doc in enumerate(docs):
                _find_missed_verbs(doc, nlp, start=0 if at else len(pair[0]))
        rows = [row for doc in docs for row in _rows(doc, pipeline)]
        if text.as_is:
            tokens.append(_tokens(rows, *pair, masked=set()))
        else:
            spans = [*cited_authors(_joined(*pair), len(pair[0])), *foreign_scripts(_joined(*pair), nlp.lang)]
            masked = {at for span in spans for at in range(*span)}
            tokens.append(_tokens(_with_whole_names(rows, _joined(*pair)), *pair, masked))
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


def _find_missed_verbs(doc: Any, nlp: Any, start: int) -> None:
    """Give each verbless sentence after the character `start` its likeliest verb, if one is likely enough.

    The tagger takes the verb of "Information Systems help." for a noun, which would then join the phrase.
    """
    labels = nlp.pipe_labels.get("tagger", [])
    finite = [at for at, label in enumerate(labels) if label in _FINITE_VERBS]
    verbless = [
        sentence
        for sentence in (doc.sents if finite else ())
        if not any(token.pos_ in ("VERB", "AUX") for token in sentence)
        and sentence.start_char >= start
        and sentence[-1].text == "."
    ]
    if verbless:
        from scipy.special import softmax  # slow to import, and a style has no need of it

        verb = softmax(nlp.get_pipe("tagger").model.predict([doc])[0], axis=1)[:, finite].sum(axis=1)
        for sentence in verbless:
            chances = verb[sentence.start : sentence.end] * [token.is_lower for token in sentence]
            if chances.max() >= MISSED_VERB:
                sentence[int(chances.argmax())].pos_ = "VERB"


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


def _tokens(rows: list[list[int]], title: str, abstract: str, masked: set[int]) -> Tokens:
    """The tagger's tokens, spelt as in the text. One that has a `masked` character gets no part of speech."""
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
    if masked:
        tags = [
            tag if masked.isdisjoint(range(*span)) else "X" for tag, span in zip(tags, spans, strict=True)
        ]
    return Tokens.of(words, tags, [row[1] for row in rows], sorted(sentence_starts - {len(rows)}))
