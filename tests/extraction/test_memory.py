from kpgen.extraction.memory import Memory


def recorder():
    asked = []

    def compute(keys):
        asked.append(keys)
        return [key.upper() for key in keys]

    return asked, compute


def test_each_key_is_computed_once():
    memory, (asked, compute) = Memory(10, len), recorder()
    assert memory.recall(["a", "b", "a"], compute) == ["A", "B", "A"]
    assert memory.recall(["b", "c"], compute) == ["B", "C"]
    assert asked == [["a", "b"], ["c"]]


def test_the_least_recently_used_is_forgotten():
    memory, (asked, compute) = Memory(2, len), recorder()
    for key in "abacab":
        memory.recall([key], compute)
    assert asked == [["a"], ["b"], ["c"], ["b"]]


def test_a_loop_over_more_than_fits_pays_only_for_the_excess():
    memory, (asked, compute) = Memory(3, len), recorder()
    for _ in range(3):
        assert memory.recall(list("abcde"), compute) == list("ABCDE")
    assert [len(keys) for keys in asked] == [5, 2, 2]
