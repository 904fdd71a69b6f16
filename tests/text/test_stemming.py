from kpgen.text import stemming
from kpgen.text.stemming import Stems, stem
from kpgen.text.tokens import tokenise


def test_the_stemmer_is_nltk_in_its_default_mode():
    assert [stem(word) for word in ("keys", "news", "Databases")] == ["key", "news", "databas"]


def test_a_batch_equals_its_phrases_one_by_one():
    stems = Stems(tokenise)
    assert stems.of_each(["Neural nets", "", "-", " graphs "]) == ["neural net", "", "", "graph"]
    assert stems.of_each([]) == []
    assert len(stems.of_each([f"a {stemming._BETWEEN} b", "c"])) == 2


def test_the_memo_is_bounded(monkeypatch):
    monkeypatch.setattr(stemming, "_MOST_WORDS", 2)
    stems = Stems(tokenise)
    assert stems.of("cats dogs hens " + "x" * 100) == "cat dog hen " + "x" * 100
    assert list(stems) == ["hens"]
