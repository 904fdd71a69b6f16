from math import e, log, log2

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from kpgen.extraction import graph_rankers
from kpgen.extraction.graph_rankers import cluster, pagerank, undirected_graph
from kpgen.extraction.noun_phrases import NounPhrase
from kpgen.extraction.rankers import PAPER_RANKERS, RANKERS


def test_first_phrases(rank):
    assert rank(RANKERS["firstphrases"], "the/DET ship . sea . ship") == {"ship": -1, "sea": -3}


def test_tf_idf(rank):  # three documents; one other has "ship" and none has "sea"
    scores = rank(RANKERS["tfidf"], "ship . sea . ship . ship", others=["ship control", "port"])
    assert scores == approx({"ship": 3 * log2(4 / 2), "sea": log2(4 / 1)})


def test_one_document_alone_is_ranked_by_frequency(rank):
    assert list(rank(RANKERS["tfidf"], "sea . ship . ship").items()) == [("ship", 2), ("sea", 1)]


def test_kp_miner(rank):  # of three occurrences one has several words, so B = 3 / 2.3; its df is ignored
    scores = rank(RANKERS["kpminer"], "ship control . sea . sea", others=["ship control . sea"])
    assert scores == approx({"ship control": 3 / 2.3 * log2(3), "sea": 2 * log2(3 / 2)})


def test_text_rank_sums_over_a_path_and_ignores_repeats(rank):  # the path of three, below
    scores = rank(RANKERS["textrank"], "ship control . control game . control game")
    assert scores == approx({"ship control": 55 / 74, "control game": 55 / 74})
    assert list(scores) == ["ship control", "control game"]  # the earlier wins the tie


def test_single_rank_reaches_nine_tokens_but_not_ten(rank):
    scores = rank(RANKERS["singlerank"], "ship" + " ." * 8 + " sea" + " ." * 9 + " port")
    # The pair keep their mass, and the lone word only what teleports: 1 : 1 : 0.15.
    assert scores == approx({"ship": 1 / 2.15, "sea": 1 / 2.15, "port": 0.15 / 2.15})


def test_position_rank_restarts_at_early_words(rank):  # no edges, and a teleport of 1/1 to 1/11
    assert rank(RANKERS["positionrank"], "ship" + " ." * 9 + " sea") == approx(
        {"ship": 11 / 12, "sea": 1 / 12}
    )


def test_topical_page_rank_of_one_document_is_single_rank(rank):
    text = "safe/ADJ ship control . sea . ship game"
    assert rank(RANKERS["topicalpagerank"], text) == approx(rank(RANKERS["singlerank"], text))


# Offsets 0-1, 3, 5 and 7. "ship control" and "ship" are one topic.
TOPICS = "ship control . sea . ship . port"


def test_topic_rank_gives_each_topics_first_candidate(rank):
    ship_sea, ship_port, sea_port = 1 / 2 + 1 / 2, 1 / 6 + 1 / 2, 1 / 4
    graph = np.array([[0, ship_sea, ship_port], [ship_sea, 0, sea_port], [ship_port, sea_port, 0]])
    expected = dict(zip(["ship control", "sea", "port"], pagerank(graph), strict=True))
    assert rank(RANKERS["topicrank"], TOPICS) == approx(expected)


def test_multipartite_rank_boosts_edges_into_a_topics_first_candidate(rank):
    boost = 1.1 * e * (1 / 2)  # "ship" is 2 from both "sea" and "port"
    graph = np.array(
        [
            [0, 1 / 2, 0, 1 / 6],
            [1 / 2 + boost, 0, 1 / 2, 1 / 4],
            [0, 1 / 2, 0, 1 / 2],
            [1 / 6 + boost, 1 / 4, 1 / 2, 0],
        ]
    )
    expected = dict(zip(["ship control", "sea", "ship", "port"], pagerank(graph), strict=True))
    assert rank(RANKERS["multipartiterank"], TOPICS) == approx(expected)


def test_too_many_candidates_for_a_complete_graph_are_refused(rank, monkeypatch):
    monkeypatch.setattr(graph_rankers, "MAX_CANDIDATES", 3)
    with pytest.raises(ValueError, match="4 candidates"):
        rank(RANKERS["topicrank"], TOPICS)


def test_yake(rank):
    # One sentence and two terms, each once with one neighbour: Rel = 2, Freq = Spread = 1, Pos = ln ln 3.
    plain, acronym = (2 * log(log(3)) / (case + (1 + 1) / 2) for case in (0, 1))
    expected = {"AI": -acronym / (1 + acronym), "ship": -plain / (1 + plain)}
    assert rank(RANKERS["yake"], "ship , AI") == approx(expected)  # neither the comma nor AI's length counts


def test_yake_skips_a_near_copy(rank):  # one edit in 13 characters
    assert len(rank(RANKERS["yake"], "colour vision . color vision . sea")) == 2


WORDS = ["ship", "ships", "sea", "AI", "the/DET", "safe/ADJ", ".", ",", "runs/VERB", "Ada/PROPN"]


@pytest.mark.parametrize("name", PAPER_RANKERS)
@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(words=st.lists(st.sampled_from(WORDS), max_size=30), grammar=st.sampled_from(["ADJ* NOUN+", "VERB"]))
def test_any_ranking_is_of_candidates_with_falling_finite_scores(name, words, grammar, rank, document):
    text = " ".join([*words, "sails/VERB port"])
    scores = rank(RANKERS[name], text, grammar=grammar)
    assert scores
    assert set(scores) <= {candidate.phrase for candidate in document(text, grammar=grammar).candidates}
    assert np.isfinite(list(scores.values())).all()
    assert list(scores.values()) == sorted(scores.values(), reverse=True)


def test_pairs_are_counted_both_ways_without_loops():
    graph = undirected_graph(np.array([0, 1, 1, 2]), np.array([1, 0, 2, 2]), 3)
    assert graph.tolist() == [[0, 2, 0], [2, 0, 1], [0, 1, 0]]


def test_a_path_of_three():  # end = 0.05 + 0.85 * middle / 2 and middle = 0.05 + 0.85 * 2 * end
    path = undirected_graph(np.array([0, 1]), np.array([1, 2]), 3)
    assert pagerank(path) == pytest.approx([19 / 74, 36 / 74, 19 / 74])


def test_without_edges_the_walk_is_its_teleport():
    assert pagerank(np.zeros((2, 2)), np.array([3.0, 1.0])) == pytest.approx([0.75, 0.25])


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(
    st.integers(0, 10**6), st.sampled_from([1, 5, 40, graph_rankers.SMALL + 30]), st.sampled_from([0, 1, 20])
)
def test_the_result_is_stationary_for_small_and_large_graphs(seed, size, edges_per_node):
    random = np.random.default_rng(seed)
    graph = undirected_graph(*random.integers(size, size=(2, size * edges_per_node)), size)
    teleport = random.dirichlet(np.ones(size))
    dense = graph @ np.eye(size)
    out = dense.sum(axis=1, keepdims=True)
    step = np.where(out > 0, dense / np.maximum(out, 1), teleport)
    mass = pagerank(graph, teleport)
    assert mass == pytest.approx(0.85 * mass @ step + 0.15 * teleport, abs=1e-12)


def test_a_third_of_the_stems_joins_a_topic_and_a_quarter_does_not(document):
    # Jaccard distances: 2/3 between the ships, and 3/4 between the games.
    text = "matrix game . ship control . differential game model . safe/ADJ ships"
    assert cluster(document(text).candidates).tolist() == [0, 1, 2, 1]


def test_linkage_is_average():
    # (b c) is 2/3 from (a b) but 1 from (a), so 5/6 from their topic.
    candidates = [NounPhrase(tuple(stems), stems, [at]) for at, stems in enumerate(["a", "ab", "bc"])]
    assert cluster(candidates).tolist() == [0, 0, 1]


def test_one_candidate_is_one_topic(document):
    assert cluster(document("ship").candidates).tolist() == [0]
