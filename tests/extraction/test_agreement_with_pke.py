"""pke's stored output for 100 Inspec validation documents, with its own tags, frequencies and topics."""

from itertools import accumulate
from types import SimpleNamespace

import numpy as np
import pytest
from spacy.lang.en.stop_words import STOP_WORDS

import kpgen
from kpgen.extraction import graph_rankers, yake
from kpgen.extraction.graph_rankers import cluster
from kpgen.extraction.noun_phrases import (
    DEFAULT_GRAMMAR,
    ChunkedText,
    NounPhrase,
    Rules,
    compile_grammar,
    find_candidates,
)
from kpgen.extraction.part_of_speech import TAGS, Tokens
from kpgen.extraction.rankers import RANKERS
from kpgen.readers.jsonl import read_jsonl


@pytest.fixture
def records(shared):
    return list(read_jsonl(shared / "reference" / "pke_inspec_validation_top10.jsonl.gz"))


def as_document(record):
    """pke's own tags and candidates, symbols and all."""
    words, tags, stems = zip(*(token for sentence in record["sentences"] for token in sentence), strict=True)
    starts = tuple(accumulate(map(len, record["sentences"][:-1]), initial=0))
    terms, letters = tuple(map(str.lower, words)), "".join(TAGS[tag] for tag in tags)
    tokens = Tokens(words, terms, stems, letters, bytes([1] * len(words)), starts)
    candidates = [NounPhrase(tuple(c["key"].split()), c["text"], c["offsets"]) for c in record["candidates"]]
    return ChunkedText(tokens, candidates, frozenset(STOP_WORDS))


def score_pairs(record, name):
    """Our score and pke's for each of its top ten."""
    background = SimpleNamespace(
        size=1000,
        document_frequencies=lambda _: [candidate["df"] for candidate in record["candidates"]],
        topical_importance=lambda _: record["topical_prior"],
    )
    ours = {
        " ".join(c.stems): score
        for c, score in RANKERS[name.lower()].function(as_document(record), background)
    }
    return np.array([(ours.get(key, np.nan), score) for key, _, score in record["top10"][name]]).T


def stopping_early(tolerance):
    """PageRank as the protocol describes pke's: it stops once the L1 change is below nodes x tolerance."""

    def pagerank(graph, teleport=None):
        size = len(graph)
        teleport = np.full(size, 1 / size) if teleport is None else teleport / teleport.sum()
        out = graph.sum(axis=1, keepdims=True)
        step = np.where(out > 0, graph / np.where(out > 0, out, 1), teleport)
        mass, change = np.full(size, 1 / size), np.inf
        while change >= size * tolerance:
            previous, mass = mass, 0.85 * mass @ step + 0.15 * teleport
            change = np.abs(mass - previous).sum()
        return mass

    return pagerank


EXACT = ["FirstPhrases", "TfIdf", "KPMiner"]
GRAPHS = ["TextRank", "SingleRank", "PositionRank", "TopicalPageRank", "TopicRank", "MultipartiteRank"]


@pytest.mark.parametrize("name", EXACT + GRAPHS)
def test_scores_are_pkes_once_its_early_stop_is_put_back(records, name, monkeypatch):
    monkeypatch.setattr(graph_rankers, "pagerank", stopping_early(1e-4 if name in GRAPHS[:4] else 1e-6))
    # TextRank and SingleRank add 1e-8 for each token before the candidate.
    margin = 1e-5 if name in ("TextRank", "SingleRank") else 0
    same = [np.allclose(*score_pairs(record, name), rtol=1e-6, atol=margin) for record in records]
    # Tied distances let two documents cluster otherwise.
    assert sum(same) >= (98 if name in ("TopicRank", "MultipartiteRank") else 100)


@pytest.mark.parametrize("name", GRAPHS[:4])
def test_converged_scores_are_near_pkes(records, name):
    for record in records:
        assert np.allclose(*score_pairs(record, name), rtol=0.06)


def test_yakes_scores_are_pkes_once_punctuation_counts(records, monkeypatch):
    monkeypatch.setattr(yake, "_is_term", lambda term: True)
    monkeypatch.setattr(yake, "MAX_SIMILARITY", 1)
    same = []
    for record in records:
        for (_, text, _), ours, theirs in zip(
            record["top10"]["YAKE"], *score_pairs(record, "YAKE"), strict=True
        ):
            if min(map(len, text.split())) >= 3:  # pke takes a shorter word for a stop word
                same.append(-ours == pytest.approx(theirs, rel=1e-6))
    assert len(same) > 900
    assert same.count(False) <= 2  # where pke returns a second wording of one key


def test_candidates_are_pkes_but_for_lone_letters(records):
    rules = Rules(compile_grammar(DEFAULT_GRAMMAR), frozenset(STOP_WORDS))
    for document in map(as_document, records):
        ours, theirs = (
            [(c.stems, c.offsets) for c in candidates if len(c.phrase) > 1]
            for candidates in (find_candidates(document.tokens, rules), document.candidates)
        )
        assert ours == theirs


def test_topics_are_pkes(records):
    same = 0
    for record in records:
        keys, topics = [c["key"] for c in record["candidates"]], cluster(as_document(record).candidates)
        ours = {frozenset(np.array(keys)[topics == topic].tolist()) for topic in topics}
        same += ours == set(map(frozenset, record["topics"]))
    assert same >= 98


@pytest.mark.parametrize("name", [*EXACT, *GRAPHS, "YAKE"])
def test_from_raw_text_the_top_ten_are_mostly_pkes(records, name):
    pytest.importorskip("en_core_web_sm")
    docs = kpgen.load("inspec", "validation").head(100)
    found = kpgen.extract(docs, name, background="inspec").groupby("id")["phrase"].agg(list)
    shares = [
        np.mean([text in map(str.lower, found[record["id"]]) for _, text, _ in record["top10"][name]])
        for record in records
    ]
    # TextRank is full of ties, which pke gives to the later candidate.
    assert np.mean(shares) >= {"TextRank": 0.88, "YAKE": 0.9, "TopicalPageRank": 0.92}.get(name, 0.98)
