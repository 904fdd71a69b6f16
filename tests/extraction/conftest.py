import pytest

from kpgen.extraction.background import Background
from kpgen.extraction.noun_phrases import (
    DEFAULT_GRAMMAR,
    ChunkedText,
    Rules,
    compile_grammar,
    find_candidates,
)
from kpgen.extraction.part_of_speech import Tokens


@pytest.fixture(scope="session")
def document():
    """A document without the tagger: `word/TAG`, where a bare word is a noun and `.` ends a sentence."""

    def make(text, stop_words=(), min_words=1, grammar=DEFAULT_GRAMMAR):
        pairs = [token.split("/") if "/" in token else (token, "NOUN") for token in text.split()]
        words, tags = [word for word, _ in pairs], [tag for _, tag in pairs]
        starts = [at for at in range(len(words)) if at == 0 or words[at - 1] == "."]
        tokens = Tokens.of(words, tags, [1] * len(words), starts)
        rules = Rules(compile_grammar(grammar), frozenset(stop_words), min_words)
        return ChunkedText(tokens, find_candidates(tokens, rules), rules.stop_words)

    return make


@pytest.fixture(scope="session")
def rank(document):
    """A ranker's {phrase: score}, best first. The background is the text and any `others`."""

    def run(ranker, text, others=(), **rules):
        own = document(text, **rules)
        background = Background([own.tokens, *(document(other).tokens for other in others)], [own])
        return {candidate.phrase: score for candidate, score in ranker.function(own, background)}

    return run
