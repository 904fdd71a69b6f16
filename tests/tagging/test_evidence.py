import pandas as pd

import kpgen
from kpgen.generation import generate


def test_a_model_reads_a_long_document_in_windows(monkeypatch):
    shown = []

    def first_words(docs, model, **options):
        shown.extend(docs["abstract"].tolist())
        phrases = [text.split()[:1] for text in docs["abstract"].tolist()]
        return docs[["id"]].assign(sample=0, phrases=phrases, logprob=-1.0, tokens=2, finish="stop")

    monkeypatch.setattr(generate, "generate", first_words)
    # Each part has 7,996 characters, and a window holds 8,000.
    long = "".join(f"{word} {'and so on ' * 798}ends it. " for word in ("barley", "millet", "quinoa"))
    docs = pd.DataFrame({"id": ["long", "short"], "abstract": [long, "wheat grows."]})
    table = kpgen.tag(docs, model="any", method="frequency")
    assert " ".join(shown[:3]).split() == long.split()
    assert table.groupby("id")["phrase"].agg(list).to_dict() == {
        "long": ["barley", "millet", "quinoa"],
        "short": ["wheat"],
    }
