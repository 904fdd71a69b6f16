import pandas as pd

from kpgen.corpus.documents import as_documents
from kpgen.tagging.repeats import Repeats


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
