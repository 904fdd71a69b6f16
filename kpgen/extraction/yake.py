"""YAKE (Campos et al. 2020): five statistics of each word within the one document."""

from collections import Counter
from math import log, prod, sqrt

from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import extractOne

from kpgen.extraction.background import Background
from kpgen.extraction.noun_phrases import ChunkedText, Ranked, best_first

NEIGHBOURS = 2
MAX_SIMILARITY = 0.8


def yake(document: ChunkedText, background: Background) -> Ranked:
    """The score is minus YAKE's, so that higher is better here too. A key counts as its best wording.

    Unlike in pke, punctuation is not a term, and a short word is not a stop word.
    """
    terms = document.tokens.terms
    wordings = [
        [terms[at : at + len(candidate.stems)] for at in candidate.offsets]
        for candidate in document.candidates
    ]
    weight = _word_scores(document, {term for group in wordings for wording in group for term in wording})
    scores = []
    for group in wordings:
        own = []
        for wording in set(group):
            weights = [weight[term] for term in wording if term in weight]
            own.append(prod(weights) / (group.count(wording) * (1 + sum(weights))))
        scores.append(-min(own))

    kept: list[str] = []
    for candidate, score in best_first(document.candidates, scores):
        phrase = candidate.phrase.lower()
        nearest = extractOne(phrase, kept, scorer=Levenshtein.normalized_similarity, score_cutoff=0.75)
        if nearest is None or nearest[1] <= MAX_SIMILARITY:
            kept.append(phrase)
            yield candidate, score


def _word_scores(document: ChunkedText, wanted: set[str]) -> dict[str, float]:
    """The score of each wanted term. Lower is better."""
    tokens = document.tokens
    sentences = [[at for at in range(*span) if _is_term(tokens.terms[at])] for span in tokens.sentences()]
    counts = Counter([tokens.terms[at] for sentence in sentences for at in sentence])
    content = [count for term, count in counts.items() if term not in document.stop_words]
    if not content:
        return {}
    mean = sum(content) / len(content)
    usual = mean + sqrt(sum((count - mean) ** 2 for count in content) / len(content))
    highest = max(counts.values())

    contexts: dict[str, tuple[list[int], list[str], list[str], list[str]]] = {}
    for index, sentence in enumerate(sentences):
        terms = [tokens.terms[at] for at in sentence]
        for place, term in enumerate(terms):
            if term in wanted:
                indices, left, right, capitals = contexts.setdefault(term, ([], [], [], []))
                if not indices or indices[-1] != index:
                    indices.append(index)
                left += terms[max(0, place - NEIGHBOURS) : place]
                right += terms[place + 1 : place + 1 + NEIGHBOURS]
                word = tokens.words[sentence[place]]
                if word.isupper() and len(word) > 1:
                    capitals.append("acronym")
                elif place and word[0].isupper():
                    capitals.append("name")

    scores = {}
    for term, (indices, left, right, capitals) in contexts.items():
        tf = counts[term]
        case = max(capitals.count("acronym"), capitals.count("name")) / (1 + log(tf))
        median = (indices[len(indices) // 2] + indices[(len(indices) - 1) // 2]) / 2
        position = log(log(3 + median))
        relatedness = 1 + (_variety(left) + _variety(right)) * tf / highest
        spread = len(indices) / len(sentences)
        scores[term] = relatedness * position / (case + (tf / usual + spread) / relatedness)
    return scores


def _is_term(term: str) -> bool:
    return term.isalnum() or any(map(str.isalnum, term))


def _variety(neighbours: list[str]) -> float:
    return len(set(neighbours)) / len(neighbours) if neighbours else 0
