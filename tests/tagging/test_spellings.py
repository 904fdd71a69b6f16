from hypothesis import given, settings
from hypothesis import strategies as st

from kpgen.tagging.spellings import Spellings

USES = ["neural networks", "neural networks", "Neural Network", "Barley", "barley", "dna", "DNA", "universe"]


@settings(derandomize=True, max_examples=20)
@given(st.permutations(USES), st.integers(0, len(USES)))
def test_the_commonest_spelling_wins_in_any_order(uses, split):
    spellings = Spellings()
    spellings.add(uses[:split])
    spellings.add(uses[split:])
    asked = ["neural-network", "Barley", "DNAs", "university"]
    assert list(map(spellings.of, asked)) == ["neural networks", "barley", "DNA", "university"]
