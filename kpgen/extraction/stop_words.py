"""Stop lists: the pipeline's own, paper B's extended one, a user's, and one derived from gold phrases."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import pandas as pd

from kpgen.corpus.documents import as_documents, readable
from kpgen.evaluation.conventions import CONVENTIONS
from kpgen.evaluation.matching import Matcher
from kpgen.extraction.noun_phrases import DEFAULT_GRAMMAR, Rules, compile_grammar, find_candidates
from kpgen.extraction.part_of_speech import CONTENT_TAGS, DEFAULT_PIPELINE, Tokens, load_pipeline, tokens_of
from kpgen.readers.decoding import read_lines

# Paper B's own list could not be obtained. This reconstruction, noise included, was derived from the labels
# of Inspec's 1,000 training documents by the procedure of `derive_stop_words`.
EXTENDED = frozenset(
    """
    % = ability actual addition additional adoption advantages alternative approach approaches appropriate
    areas article attention author authors available basic better branding brief c cases certain challenge
    change characteristics class co-exist combination comparison concept concern consultancy consultant
    conventional detail details different disciplines discussion effective effectiveness efficient end
    entire evolve example examples excellent executive extension fact families fashionable features focus
    form functioning future g genuine goal good h harnesses idea ie iii impact implementation improved
    improvement improvements influence innovators interest investigations issue kind latest limitations
    list llc m main maker mania market-based mcs means modern n nature need new notion novel number or=
    original p(3k paper paradigm particular people perfect perspective place popular possibility possible
    powerful presence present previous products proper pure purpose question r rages realistic recent
    respect result results role simple situation situations skills slow solutions specific spectrum-starved
    study sub subsequent successful suitable superior tasks telephony terms today traditional types typical
    understanding unknown use useful users version view watch way ways well-established well-known work
    years
    """.split()  # noqa: SIM905
)
STOP_LISTS = ("default", "extended", "none")

StopWords = str | Path | Iterable[str] | None


def stop_list(stop_words: StopWords, pipeline: str) -> frozenset[str]:
    """The lower-case words that cut candidates. A user's words are added to the pipeline's own."""
    if stop_words is None or (isinstance(stop_words, str) and stop_words == "none"):
        return frozenset()
    return _with_defaults(added_words(stop_words), pipeline)


def added_words(stop_words: str | Path | Iterable[str]) -> frozenset[str]:
    """The words of a named list, a file or a collection, without the pipeline's own."""
    if isinstance(stop_words, str) and stop_words in STOP_LISTS:
        return EXTENDED if stop_words == "extended" else frozenset()
    if isinstance(stop_words, str | Path):
        stop_words = _read(Path(stop_words).expanduser())
    words = set()
    for entry in stop_words:
        if not isinstance(entry, str) or len(entry.split()) > 1:
            raise ValueError(f"a stop word is one word, not {entry!r:.80}. List each word on its own.")
        words.update(entry.lower().split())
    return frozenset(words)


def _read(path: Path) -> list[str]:
    if not path.is_file():
        raise ValueError(
            f"no stop list or file called {str(path)!r}. "
            f"Choose from {', '.join(STOP_LISTS)}, or give a file or a list of words."
        )
    lines = (line for line in read_lines(path) if not line.startswith("#"))
    return [entry.strip().strip('"') for line in lines for entry in re.split(r"[,;\t]", line)]


# Equal lists become one object, which makes looking up remembered candidates cheap.
@lru_cache(maxsize=16)
def _with_defaults(words: frozenset[str], pipeline: str) -> frozenset[str]:
    return words.union(load_pipeline(pipeline).Defaults.stop_words)


def derive_stop_words(
    docs: pd.DataFrame,
    threshold: float = 0.0001,
    *,
    grammar: str = DEFAULT_GRAMMAR,
    pipeline: str = DEFAULT_PIPELINE,
) -> list[str]:
    """The nouns and adjectives whose ban alone raises the mean F1 of all candidates by more than `threshold`.

    The procedure is that of Popova et al. (2013). F1 runs from 0 to 1, and the greatest gain comes first.
    The default threshold suits about 1,000 documents: with far fewer, one document can make a word pass it.
    """
    docs = readable(as_documents(docs))
    matcher = Matcher(CONVENTIONS["popova2024"])
    golds = list(matcher.gold_keys(docs))
    if not any(golds):
        raise ValueError(
            "a stop list is derived from gold phrases, and these documents have no 'keyphrases'."
        )
    rules = Rules(compile_grammar(grammar), stop_list("default", pipeline))

    def f1(tokens: Tokens, gold: list[str], stop_words: frozenset[str]) -> float:
        candidates = find_candidates(tokens, rules._replace(stop_words=stop_words))
        keys = matcher.keys([candidate.phrase for candidate in candidates])
        return 2 * len(set(keys).intersection(gold)) / (len(keys) + len(gold))

    gains: dict[str, float] = defaultdict(float)
    labelled = [(tokens, gold) for tokens, gold in zip(tokens_of(docs, pipeline), golds, strict=True) if gold]
    for tokens, gold in labelled:
        stop_words = rules.stop_words.intersection(tokens.terms)
        before = f1(tokens, gold, stop_words)
        words = {term for term, tag in zip(tokens.terms, tokens.tags, strict=True) if tag in CONTENT_TAGS}
        for word in words - stop_words:
            gains[word] += (f1(tokens, gold, stop_words | {word}) - before) / len(labelled)
    return sorted((word for word, gain in gains.items() if gain > threshold), key=lambda w: (-gains[w], w))
