import pandas as pd
import pytest

from kpgen.corpus.documents import as_documents
from kpgen.studies.extraction import Parameters
from kpgen.studies.popova2024.datasets import Collection
from kpgen.studies.popova2024.labels import MODEL, PAPER_SETS, RANKER
from kpgen.studies.popova2024.language_models import ban_effects, compare_collections, finding

pytest.importorskip("en_core_web_sm")

PHRASES = ["ship", "sea", "non-linear", "wave", "tide", "tidal power"]


def documents(count, gold):
    texts = ["The ship draws tidal power from the sea."] * count
    return as_documents(pd.DataFrame({"abstract": texts, "keyphrases": gold}))


def samples_of(docs):
    return pd.DataFrame({"id": docs["id"], "phrases": [PHRASES] * len(docs)})


def test_the_ban_lets_a_longer_phrase_into_the_first_five():
    docs = documents(12, "tidal power")
    effects = ban_effects(docs, samples_of(docs))
    # One hit in five padded places, of one gold phrase: F1 = 1/3.
    voted = effects.loc[MODEL, "Frequency Order"]
    assert voted[["single", "all", "multi", "gain"]].tolist() == pytest.approx([5, 0, 100 / 3, 100 / 3])
    assert effects.loc[RANKER, "FirstPhrase"][["single", "gain"]].tolist() == [2, 0]
    assert "has the single-word problem too" in finding("mine", effects)


@pytest.mark.parametrize(("count", "conclusion"), [(12, "worth keeping"), (2, "cannot tell from chance")])
def test_the_finding_follows_the_numbers(count, conclusion):
    docs = documents(count, "sea")
    assert conclusion in finding("mine", ban_effects(docs, samples_of(docs)))


def test_of_six_sets_the_model_sees_a_few_documents_of_three(monkeypatch):
    monkeypatch.setattr("kpgen.studies.documents.generate", lambda docs, *_, **__: samples_of(docs))
    collections = [Collection(name, documents(5, "sea"), name) for name in PAPER_SETS]
    assert list(compare_collections(collections, Parameters(model_limit=2))) == [
        "Inspec (reader set, 2 documents)",
        "SemEval-2010 (reader set, 2 documents)",
        "KP20k (author set, 2 documents)",
    ]
    assert compare_collections(collections, Parameters(model=None)) == {}
