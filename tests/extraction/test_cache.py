from cachetools import LRUCache

from kpgen.extraction.cache import recall


def recorder():
    asked = []

    def compute(keys):
        asked.append(keys)
        return [key.upper() for key in keys]

    return asked, compute


def test_each_key_is_computed_once():
    cache, (asked, compute) = LRUCache(10), recorder()
    assert recall(cache, ["a", "b", "a"], compute) == ["A", "B", "A"]
    assert recall(cache, ["b", "c"], compute) == ["B", "C"]
    assert asked == [["a", "b"], ["c"]]


def test_the_least_recently_used_is_forgotten():
    cache, (asked, compute) = LRUCache(2), recorder()
    for key in "abacab":
        recall(cache, [key], compute)
    assert asked == [["a"], ["b"], ["c"], ["b"]]


def test_a_loop_over_more_than_fits_pays_only_for_the_excess():
    cache, (asked, compute) = LRUCache(3), recorder()
    for _ in range(3):
        assert recall(cache, list("abcde"), compute) == list("ABCDE")
    assert [len(keys) for keys in asked] == [5, 2, 2]
