import numpy as np
import pandas as pd
import pytest

import kpgen
from kpgen.corpus.documents import as_documents
from kpgen.extraction.rankers import PAPER_RANKERS
from kpgen.studies.extraction import Parameters
from kpgen.studies.popova2024.datasets import LabelledSet, load_sets, model_subsets
from kpgen.studies.popova2024.measurements import (
    as_lists,
    length_scores,
    means,
    method_scores,
    read_scores,
    system_rankings,
    without_single_words,
)
from kpgen.studies.popova2024.tables import agreement, table2, table3

pytest.importorskip("en_core_web_sm")


def measure(one, **options):
    rankings = pd.concat(
        as_lists(
            kpgen.extract(one.docs, name, min_words=least, **options),
            one,
            method=ranker.label,
            min_words=least,
        )
        for name, ranker in PAPER_RANKERS.items()
        for least in (1, 2)
    )
    candidates = kpgen.extract(one.docs, "firstphrases", top=None, **options)
    return means(length_scores(candidates, one), method_scores(rankings, one))[0]


def test_the_numbers_of_both_tables():
    # The first document's candidates are "ship", "tidal power" and "sea". The second has none.
    texts = ["The ship draws tidal power from the sea.", "It is so."]
    docs = as_documents(
        pd.DataFrame({"abstract": texts, "keyphrases": ["sea; tidal power; wave farm", "ship"]})
    )
    found = measure(LabelledSet("mine", docs))
    expected = {
        ("references_per_document", 1): (1 + 1) / 2,
        ("references_per_document", 2): 2 / 2,
        ("candidates_per_document", 1): 2 / 2,
        ("P", 1): 50 / 2,
        ("F1", 1): 200 / (2 + 1) / 2,
        ("P", 2): 100 / 2,
        ("P", 3): 0,
        ("single_word_phrases", "FirstPhrase", 5): 2 / 2,
        ("F1_all", "FirstPhrase", 5): 200 * 2 / (3 + 3) / 2,
        ("F1_multi", "FirstPhrase", 5): 200 * 1 / (1 + 3) / 2,
    }
    assert {key: found[key][0] for key in expected} == pytest.approx(expected)
    assert set(found["P", 2][1:]) == {0, 50, 100}  # a resample draws the first document 0, 1 or 2 times


def test_our_numbers_stand_beside_the_published(like_the_paper):
    inspec, kp20k = like_the_paper("inspec"), like_the_paper("kp20k")
    inspec.values["F1_all", "YAKE", 10] -= 2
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
    (inspec,) = load_sets("inspec")
    assert agreement([measure(inspec, stop_words="extended")]).frame.loc["Inspec", "Mean absolute"] < 0.5


def test_the_ban_counts_a_compound_as_one_word():
    assert without_single_words(["ship", "non-linear", "tidal power"]) == ["tidal power"]


def test_saved_scores_give_the_same_means_in_any_order_of_documents(tmp_path):
    docs = kpgen.load("sample").head(4).assign(id=["NA", "007", "7", "null"])
    gold = dict(zip(docs["id"], (phrases[:3] for phrases in docs["keyphrases"]), strict=True))
    forward, backward = (length_scores(gold, LabelledSet("2020", table)) for table in (docs, docs[::-1]))
    backward.to_csv(tmp_path / "lengths.csv", index=False)
    (ours,), (saved,) = means(forward), means(read_scores(tmp_path / "lengths.csv"))
    assert (saved.label, saved.paper_set, list(saved.values)) == ("2020", None, list(ours.values))
    np.testing.assert_allclose(list(saved.values.values()), list(ours.values.values()))


def test_a_line_for_each_document_also_serves_the_models_subset(write):
    titles = kpgen.load("sample")["title"]
    path = write("theirs.txt", "\n".join(titles))
    (one,) = model_subsets(load_sets("sample", limit=10), Parameters.check({}), 3)
    free, _ = system_rankings({"Theirs": str(path)}, [one])
    assert free["keyphrases"].tolist() == [[title] for title in one.docs["title"]]


def test_predictions_that_miss_a_document_are_refused_by_their_label(write):
    path = write("theirs.jsonl", '{"id": "a", "keyphrases": ["sea"]}')
    one = LabelledSet("mine", as_documents(pd.DataFrame({"id": ["a", "b"], "abstract": "The sea."})))
    with pytest.raises(ValueError, match="system 'Theirs': predictions are missing for 1 id"):
        system_rankings({"Theirs": str(path)}, [one])
