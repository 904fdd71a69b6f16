"""Derive a stop list from labelled documents, after Popova et al. (2013)."""

from collections import defaultdict

import pandas as pd

from kpgen.corpus.documents import as_documents, readable
from kpgen.evaluation.conventions import CONVENTIONS
from kpgen.evaluation.matching import Matcher
from kpgen.extraction.candidates import Rules, find_candidates
from kpgen.extraction.grammar import DEFAULT_GRAMMAR, compile_grammar
from kpgen.extraction.pos.collection import tokens_of
from kpgen.extraction.pos.pipeline import DEFAULT_PIPELINE
from kpgen.extraction.stop_words import stop_list
from kpgen.extraction.tokens import CONTENT_TAGS, Tokens


def derive_stop_words(
    docs: pd.DataFrame,
    threshold: float = 0.0001,
    *,
    grammar: str = DEFAULT_GRAMMAR,
    pipeline: str = DEFAULT_PIPELINE,
) -> list[str]:
    """The nouns and adjectives whose ban alone raises the mean F1 of all candidates by more than `threshold`.

    F1 runs from 0 to 1, and the greatest gain comes first. The default threshold suits about 1,000
    documents: with far fewer, a word passes it on the evidence of one document.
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
