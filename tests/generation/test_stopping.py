import pytest

from kpgen.generation.stopping import is_looping, list_closed

PHRASES = [
    "tidal power",
    "Parkinson's disease",
    "[18F]FDG",
    "1,3-butadiene",
    "C++",
    "sea level",
    "dune",
    "reef",
]


@pytest.mark.parametrize(
    ("reply", "closed"),
    [
        ("[]", True),
        ('["a"]\n\n', True),
        ('["a", "b\\"]', False),
        ('["a", "b]', False),
        ('["[18F]', False),
        ("[\"benzo[1,2-b:4,5-b']", False),
        ('[["a"]', False),
        ('[["a"], ["b"]]', True),
        ('<think>["a"]', False),
        ('<think>["a"]</think>\n["b"]', True),
        ('Present: ["a"]', False),
    ],
)
def test_list_closed(reply, closed):
    assert list_closed(reply) is closed


def phrases_until_loop(phrases, layout='"{}", '):
    """How many phrases are written when the rule first fires, or None."""
    replies = ("[" + "".join(map(layout.format, phrases[:n])) for n in range(len(phrases) + 1))
    return next((n for n, reply in enumerate(replies) if is_looping(reply)), None)


@pytest.mark.parametrize("layout", ['"{}",', '"{}", ', "'{}', ", "{}, ", "- {}\n"])
def test_loops_are_caught_early(layout):
    assert phrases_until_loop(["tide"] + ["wave"] * 50, layout) == 1 + 5
    assert phrases_until_loop(["tide", "wave"] * 50, layout) == 2 + 7
    assert phrases_until_loop(PHRASES * 9, layout) == 8 + 12
    assert phrases_until_loop([f"keyphrase {n}" for n in range(50)], layout) == 12
    assert phrases_until_loop([f"model {n}" for n in range(50)], layout) == 40


@pytest.mark.parametrize(
    "phrases",
    [
        PHRASES,
        [f"IL-{n}" for n in range(1, 39)],
        ["tide", "tide", "wave", "wave", "tide", "surf"],
        [*PHRASES, *PHRASES, "something new"],
        [phrase for other in PHRASES for phrase in ("tide", other)],
        ["1,1,1,3,3,3-hexafluoropropanol", "phase 1", "phase 2", "phase 3", "phase 4", "CAGCAGCAGCAGCAGCAG"],
    ],
)
def test_healthy_lists_may_repeat_themselves(phrases):
    assert phrases_until_loop(phrases) is None


@pytest.mark.parametrize("fragment", ["very ", "0", "-based", " of the sea level", "\n", '"", '])
def test_a_fragment_without_end_is_a_loop(fragment):
    assert not is_looping('["tide", "' + fragment * 3)
    assert is_looping('["tide", "' + fragment * 70)
