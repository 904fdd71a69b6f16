"""The table of rankers, the three that only count, and how a user's function becomes a ranker."""

from collections.abc import Callable, Iterable, Mapping
from math import isnan, log2
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kpgen.extraction import graph_rankers
from kpgen.extraction.background import Background
from kpgen.extraction.embedrank import embed_rank, embed_rank_mmr
from kpgen.extraction.noun_phrases import ChunkedText, NounPhrase, Ranked, best_first
from kpgen.extraction.part_of_speech import Tokens
from kpgen.extraction.yake import yake


def first_phrases(document: ChunkedText, background: Background) -> Ranked:
    """The order of the text. The score is minus the first offset."""
    return ((candidate, float(-candidate.offsets[0])) for candidate in document.candidates)


def tf_idf(document: ChunkedText, background: Background) -> Ranked:
    """Occurrences times the inverse document frequency of the whole phrase."""
    return best_first(document.candidates, _tf_idf(document, background))


def kp_miner(document: ChunkedText, background: Background) -> Ranked:
    """El-Beltagy and Rafea (2009): Tf-Idf, with a longer phrase taken as unique and weighted by a boost.

    As in paper B, the original's minimum frequency, cutoff and sub-phrase discount are not applied.
    """
    candidates = document.candidates
    occurrences = sum(len(candidate.offsets) for candidate in candidates)
    multi_word = sum(len(candidate.offsets) for candidate in candidates if len(candidate.stems) > 1)
    boost = min(3, occurrences / (2.3 * max(1, multi_word)))
    scores = [
        score if len(candidate.stems) == 1 else len(candidate.offsets) * boost * log2(background.size + 1)
        for candidate, score in zip(candidates, _tf_idf(document, background), strict=True)
    ]
    return best_first(candidates, scores)


def _tf_idf(document: ChunkedText, background: Background) -> list[float]:
    return [
        len(candidate.offsets) * log2((background.size + 1) / (df + 1))
        for candidate, df in zip(document.candidates, background.document_frequencies(document), strict=True)
    ]


class Ranker(NamedTuple):
    label: str  # as its paper spells it
    function: Callable[..., Ranked]  # of a document and the background
    needs_background: bool = False  # whether its results depend on other documents
    needs_encoder: bool = False
    in_paper: bool = True  # one of paper B's ten, on which its claims rest


RANKERS = {
    "firstphrases": Ranker("FirstPhrase", first_phrases),
    "textrank": Ranker("TextRank", graph_rankers.text_rank),
    "singlerank": Ranker("SingleRank", graph_rankers.single_rank),
    "topicrank": Ranker("TopicRank", graph_rankers.topic_rank),
    "multipartiterank": Ranker("MultipartiteRank", graph_rankers.multipartite_rank),
    "positionrank": Ranker("PositionRank", graph_rankers.position_rank),
    "topicalpagerank": Ranker("TopicalPageRank", graph_rankers.topical_page_rank, needs_background=True),
    "tfidf": Ranker("Tf-Idf", tf_idf, needs_background=True),
    "kpminer": Ranker("KP-miner", kp_miner, needs_background=True),
    "yake": Ranker("YAKE", yake),
    "embedrank": Ranker("EmbedRank", embed_rank, needs_encoder=True, in_paper=False),
    "embedrank-mmr": Ranker("EmbedRank++", embed_rank_mmr, needs_encoder=True, in_paper=False),
}
PAPER_RANKERS = {name: ranker for name, ranker in RANKERS.items() if ranker.in_paper}


class Candidate(str):
    """A candidate as a user's ranker sees it: its wording, with what is known of it in the document."""

    words: tuple[str, ...]
    stems: tuple[str, ...]
    positions: tuple[int, ...]  # of each occurrence, in tokens from the start of the title
    frequency: int  # not `count`, which is a method of every string

    @classmethod
    def of(cls, phrase: NounPhrase, tokens: Tokens) -> Candidate:
        candidate = cls(phrase.phrase)
        spans = [(at, at + len(phrase.stems)) for at in phrase.offsets]
        candidate.words = tokens.words[slice(*next(s for s in spans if tokens.spelling(*s) == candidate))]
        candidate.stems = phrase.stems
        candidate.positions, candidate.frequency = tuple(phrase.offsets), len(phrase.offsets)
        return candidate


class CandidateList(list[Candidate]):
    """One document's candidates in order of first occurrence, with its `id` and its `text`."""

    def __init__(self, id_: str, document: ChunkedText) -> None:
        tokens = document.tokens
        super().__init__(Candidate.of(phrase, tokens) for phrase in document.candidates)
        self.id, self.text = id_, tokens.spelling(0, len(tokens))


Scorer = Callable[[CandidateList], Iterable[float] | Mapping[str, float]]


def rank_with(scorer: Scorer, candidates: CandidateList) -> list[tuple[str, float]]:
    """The phrases best first by a user's scores. Of two with one score, the earlier in the text wins."""
    result = scorer(candidates)  # which may sort the list in place
    scored = zip(candidates, _scores(result, candidates), strict=True)
    return [(str(c), score) for c, score in sorted(scored, key=lambda pair: (-pair[1], pair[0].positions))]


def _scores(result: Any, candidates: list[Candidate]) -> list[float]:
    advice = "It gets a list of candidates, and returns a number for each: as a list, or a dict by candidate."
    if isinstance(result, pd.Series) and result.index.inferred_type == "string":
        result = result.to_dict()
    if isinstance(result, Mapping):
        try:
            result = [result[candidate] for candidate in candidates]
        except KeyError as error:
            raise ValueError(f"the ranker gave no score for {error.args[0]!r}. {advice}") from None
    if not isinstance(result, Iterable) or isinstance(result, str | set):
        raise ValueError(f"the ranker returned {result!r:.60}. {advice}")
    if getattr(result, "shape", None) in ((1, len(candidates)), (len(candidates), 1)):
        result = np.asarray(result).ravel()  # as similarities to one document come
    scores = list(result)
    if len(scores) != len(candidates):
        raise ValueError(f"the ranker gave {len(scores)} scores for {len(candidates)} candidates. {advice}")
    for candidate, score in zip(candidates, scores, strict=True):
        try:
            usable = not isnan(score)
        except TypeError:
            usable = False
        if not usable:
            raise ValueError(f"the ranker scored {candidate!r} with {score!r:.60}, not a number. {advice}")
    return list(map(float, scores))
