import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from kpgen.corpus.documents import as_documents
from kpgen.tagging.duplicates import Repeats, Spellings


def test_a_repeat_shares_its_title_and_one_more_thing():
    rows = [
        ("a", "Salt", "Salt raises blood pressure.", "10.1000/a", ""),
        ("b", "SALT.", "Salt raises blood pressure. © 2020 Elsevier Ltd.", "", "a"),
        ("c", "Salt", "", "https://doi.org/10.1000/A", "a"),
        ("d", "Another chapter", "", "10.1000/a", ""),
        ("e", "Editorial", "", "", ""),
        ("f", "Editorial", "", "", ""),
        ("f", "Editorial", "", "", "f"),
        ("g", "", "", "", ""),
        ("g", "", "", "", ""),
    ]
    docs = as_documents(pd.DataFrame(rows, columns=["id", "title", "abstract", "doi", "first"]))
    repeats = Repeats()
    assert repeats.first_ids(docs[:2]) + repeats.first_ids(docs[2:]) == docs["first"].tolist()


USES = ["neural networks", "neural networks", "Neural Network", "Barley", "barley", "dna", "DNA", "universe"]


@settings(derandomize=True, max_examples=20)
@given(st.permutations(USES), st.integers(0, len(USES)))
def test_the_commonest_spelling_wins_in_any_order(uses, split):
    spellings = Spellings()
    for part in (uses[:split], uses[split:]):
        spellings.add(as_documents([""]), [part])
    asked = ["neural-network", "Barley", "DNAs", "university"]
    assert list(map(spellings.of, asked)) == ["neural networks", "barley", "DNA", "university"]
