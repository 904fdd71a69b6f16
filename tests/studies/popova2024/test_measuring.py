import pandas as pd
import pytest

from kpgen.corpus.documents import as_documents
from kpgen.studies.popova2024.datasets import Collection, load_collections
from kpgen.studies.popova2024.measuring import measure
from kpgen.studies.popova2024.tables import agreement, table2, table3

pytest.importorskip("en_core_web_sm")


def test_the_numbers_of_both_tables():
    # The first document's candidates are "ship", "tidal power" and "sea". The second has none.
    texts = ["The ship draws tidal power from the sea.", "It is so."]
    docs = as_documents(
        pd.DataFrame({"abstract": texts, "keyphrases": ["sea; tidal power; wave farm", "ship"]})
    )
    measures = measure(Collection("mine", docs))
    expected = {
        ("references_per_document", 1): (1 + 1) / 2,
        ("references_per_document", 2): 2 / 2,
        ("candidates_per_document", 1): 2 / 2,
        ("P", 1): 50 / 2,
        ("F1", 1): 200 / (2 + 1) / 2,
        ("P", 2): 100 / 2,
        ("P", 3): 0,
        ("single_word_phrases", "firstphrases", 5): 2 / 2,
        ("F1_all", "firstphrases", 5): 200 * 2 / (3 + 3) / 2,
        ("F1_multi", "firstphrases", 5): 200 * 1 / (1 + 3) / 2,
    }
    assert {key: measures[key][0] for key in expected} == pytest.approx(expected)
    assert set(measures["P", 2][1:]) == {0, 50, 100}  # a resample draws the first document 0, 1 or 2 times


def test_our_numbers_stand_beside_the_published(like_the_paper):
    inspec, kp20k = like_the_paper("inspec"), like_the_paper("kp20k")
    inspec.values["F1_all", "yake", 10] -= 2
    inspec.values["P", 1] += 1
    row = table2([inspec]).frame.loc["Inspec", 1]
    assert (row["kpgen", "P"], row["Paper B (published)", "P"]) == pytest.approx((9.64, 8.64))
    tables = table3([inspec, kp20k])
    assert [list(table.frame.index.unique(0)) for table in tables.values()] == [
        ["k = 5", "k = 10"],
        ["k = 3", "k = 5"],
    ]
    cell = tables["table3_reader"].frame.loc[
        ("k = 5", "FirstPhrase"), ("Inspec", "Paper B (published)", "F1 multi")
    ]
    assert (cell.value, cell.bold) == (34.57, True)
    assert agreement([inspec]).frame.loc["Inspec"].tolist() == pytest.approx(
        [100, 40, -2 / 40, 2 / 40, -2, "YAKE, F1 all, k = 10"]
    )


def test_inspec_is_within_half_a_point_of_table_3(shared):
    (inspec,) = load_collections("inspec")
    assert agreement([measure(inspec, stop_words="extended")]).frame.loc["Inspec", "Mean absolute"] < 0.5
