import numpy as np

from kpgen.styles import features
from kpgen.styles.features import EMPTY, of_document
from kpgen.styles.ngrams import candidates_of, hashes_of, words_of

ROW = """
    0 1 0 0 0 0.83 0 0 0 0.5 1 0 0 0 0.5 0 1 0 0.29 0 1 1 -2.36 0.69 1 0.5 0 0.35 0.55 0.45 0.35
    0.23 0.69 1 0.69 0.19 0.19 0.19 0.19 0.24 0.24 0.24 0.24 0 0 0 0 -0.04 -0.04 -0.04 -0.04 -0.05
    -0.05 -0.05 -0.05
"""


def document(text, gold):
    words = words_of(text, 0)
    found = candidates_of(words)
    return (
        words,
        found,
        of_document(words.stems, found.hashes, hashes_of(gold), hashes_of(" ".join(gold).split())),
    )


def test_memory_counts_each_document_once():
    first, second = document("graph search", ["graph search"])[2], document("graph search, tree", ["tree"])[2]
    memory = EMPTY.learning([first, second]).learning([first])
    # occurs, chosen, gold, in gold
    expected = [[2, 1, 1, 0], [2, 0, 0, 1], [1, 1, 1, 1], [0, 0, 0, 0]]
    assert memory.look_up(hashes_of(["graph search", "graph", "tree", "forest"])).tolist() == expected


def test_a_document_is_not_told_its_own_gold():
    def described(gold):
        words, found, itself = document("graph search in trees", gold)
        memory = EMPTY.learning([itself, document("graph theory", ["graph"])[2]])
        return features.features_of(words, found, (memory, EMPTY), [itself])

    assert np.array_equal(described(["graph search"]), described(["tree", "graph"]))


def test_hashes_and_features_are_those_of_format_1():
    """Stored styles depend on both, so a change here needs a new format and a migration."""
    text = "Graph search. Fast graph search (FGS) of well-known graphs."
    words, (key,) = words_of(text, 14), hashes_of(["graph search"])
    found = candidates_of(words)
    memory = EMPTY.learning([document("graph search in trees", ["graph search"])[2]])
    row = features.features_of(words, found, (memory, EMPTY))[found.hashes == key][0]
    assert key == -4143533189338568085
    assert row.astype(float).round(2).tolist() == list(map(float, ROW.split()))
