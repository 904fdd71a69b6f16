from kpgen.extraction.candidates import Candidate
from kpgen.extraction.clustering import cluster


def test_a_third_of_the_stems_joins_a_topic_and_a_quarter_does_not(document):
    # Jaccard distances: 2/3 between the ships, and 3/4 between the games.
    text = "matrix game . ship control . differential game model . safe/ADJ ships"
    assert cluster(document(text).candidates).tolist() == [0, 1, 2, 1]


def test_linkage_is_average():
    # (b c) is 2/3 from (a b) but 1 from (a), so 5/6 from their topic.
    candidates = [Candidate(tuple(stems), stems, [at]) for at, stems in enumerate(["a", "ab", "bc"])]
    assert cluster(candidates).tolist() == [0, 0, 1]


def test_one_candidate_is_one_topic(document):
    assert cluster(document("ship").candidates).tolist() == [0]
