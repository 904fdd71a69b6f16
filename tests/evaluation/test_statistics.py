import pandas as pd
import pytest
from pytest import approx

from kpgen import load, load_predictions
from kpgen.evaluation.statistics import describe, phrase_statistics, prmu, words_per_document


def test_gold_statistics(docs):
    assert words_per_document(docs) == (7 + 6) / 2
    assert phrase_statistics(docs).to_numpy().tolist() == [[5 / 3, 3 / 2], [2, 1 / 2]]


def test_each_phrase_is_described_once(docs, predicted):
    table = describe(docs, predicted)
    assert table["phrase"].tolist() == ["Solar Panels", "wind", "deserts", "renewable energy", "spam filters"]
    assert table["present"].tolist() == [True, False, True, False, True]
    assert table["match"].tolist() == [True, False, False, True, True]


def test_samples_give_the_mean_sample(docs):
    samples = pd.DataFrame(
        {"id": [1, 2, 1, 2], "sample": [0, 0, 1, 1], "phrases": [["dust"], [], ["dust"], []]}
    )
    assert phrase_statistics(docs, samples).loc["present", "phrases_per_document"] == 2 / 4


def test_table_6_splits_at_commas_and_keeps_repeats(docs):
    said = {"1": ["dust, deserts", "dust"], "2": []}
    assert phrase_statistics(docs, said, "mohan2025").loc["present"].tolist() == [1, 3 / 2]
    assert phrase_statistics(docs, said, "standard").loc["present"].tolist() == [1, 1 / 2]


def test_prmu(docs):
    said = {"1": ["solar panel", "desert dust", "panel dust", "solar wind"], "2": ["St. Louis"]}
    assert prmu(docs, said).to_dict() == {"Present": 20, "Reordered": 40, "Mixed": 20, "Unseen": 20}


@pytest.mark.parametrize("name", ["inspec", "krapivin-tokenized"])
def test_table_6_is_reproduced(shared, name):
    dataset, docs = name.split("-")[0], load(name)
    outputs = load_predictions(shared / f"data/predictions/{dataset}.test.llama3.jsonl.gz")
    published = pd.read_csv(shared / "published/paper_a_statistics.csv")
    published = published.set_index(["dataset", "source", "kind", "statistic"])["value"]
    for source, phrases in {"gold": None, "Llama-3": outputs}.items():
        for (kind, statistic), value in phrase_statistics(docs, phrases, "mohan2025").stack().items():
            assert value == approx(published[dataset, source, kind, statistic], abs=0.025)
