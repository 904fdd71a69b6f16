import subprocess
import sys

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


def test_only_snowball_imports_all_of_nltk_and_that_leaves_the_process_as_it_was():
    program = """
import os, random, sys, warnings
from kpgen.text.stemming import stem
def state():
    return random.getstate(), list(warnings.filters), sys.platform == "darwin" or dict(os.environ)
before = state()
assert stem("ponies") == "poni" and not any(name.startswith(("nltk", "scipy")) for name in sys.modules)
assert stem("maisons", "fr") == "maison" and "nltk" in sys.modules
assert state() == before
"""
    subprocess.run([sys.executable, "-c", program], check=True)
