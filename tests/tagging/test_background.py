import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kpgen.tagging import methods as background


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.permutations(range(12)), st.integers(1, 11))
def test_the_background_owes_nothing_to_order_or_chunks(order, split):
    docs = pd.DataFrame({"title": "", "abstract": ["word " * (1 + 7 * number % 11) for number in range(12)]})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(background, "BACKGROUND_CHARACTERS", 100)
        whole = background.background_sample([docs])
        chunked = background.background_sample([docs.iloc[order[:split]], docs.iloc[order[split:]]])
    assert 1 < len(whole) < 11
    assert chunked["abstract"].tolist() == whole["abstract"].tolist()
