from functools import partial
from zlib import crc32

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import kpgen
from kpgen.evaluation import semantic
from kpgen.extraction.rankers import RANKERS
from kpgen.studies.popova2024.measurements import TEN, compared_rankers

AXES = {"ship": [1, 0, 0], "boat": [0.96, 0, 0.28], "sea": [0, 1, 0], "tax": [0, 0, -1], "runs": [0, 0, 99]}


def summed(texts):
    return [np.sum([AXES[word] for word in text.split()], axis=0) for text in texts]


def hashed(texts):
    return [np.random.default_rng(crc32(text.encode())).normal(size=8) for text in texts]


def using(name, encoder):
    return RANKERS[name]._replace(function=partial(RANKERS[name].function, encoder=encoder))


def test_the_score_is_the_cosine_with_the_nouns_and_adjectives(rank):
    # The verb is left out, so the document is (2, 1, 0).
    scores = rank(using("embedrank", summed), "sea runs/VERB ship . ship")
    assert list(scores.items()) == [("ship", approx(2 / 5**0.5)), ("sea", approx(1 / 5**0.5))]


def test_mmr_puts_a_near_copy_below_a_new_phrase(rank):
    text = "ship . boat . ship . sea . sea . tax"
    assert list(rank(using("embedrank", summed), text)) == ["ship", "boat", "sea", "tax"]
    assert list(rank(using("embedrank-mmr", summed), text))[:2] == ["ship", "sea"]


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(words=st.lists(st.text("bcdfg", min_size=2, max_size=3), min_size=1, max_size=12, unique=True))
def test_mmr_follows_the_equation_and_its_scores_fall(words, rank):
    scores = rank(using("embedrank-mmr", hashed), " . ".join(words))
    assert sorted(scores) == sorted(words) and np.isfinite(list(scores.values())).all()
    assert list(scores.values()) == sorted(scores.values(), reverse=True)

    def likeness(word, other):
        texts = [text for text in words if text != other]
        cosines = semantic.unit_vectors(texts, hashed) @ semantic.unit_vectors([other], hashed)[0]
        return (cosines[texts.index(word)] - cosines.mean()) / cosines.std()

    order = list(scores)
    for place in range(1, len(order) if len(order) > 2 else 0):
        marginal = [
            (likeness(word, " ".join(words)) - max(likeness(word, taken) for taken in order[:place])) / 2
            for word in order[place:]
        ]
        assert scores[order[place]] == approx(marginal[0], abs=1e-3) == approx(max(marginal), abs=1e-3)


@pytest.mark.parametrize("name", ["embedrank", "embedrank-mmr"])
def test_extract_and_tag_take_it_by_name(name, monkeypatch):
    pytest.importorskip("en_core_web_sm")
    monkeypatch.setattr(semantic, "_load", lambda name: hashed)
    docs = kpgen.load("sample", limit=3)
    ranked = kpgen.extract(docs, name, top=None, encoder=hashed)
    assert set(ranked["phrase"]) == set(kpgen.extract(docs, "firstphrases", top=None)["phrase"])
    tagged = kpgen.tag(docs, method=name, top=1)
    assert tagged["score"].tolist() == approx(ranked["score"][ranked["rank"] == 1].tolist())
    assert kpgen.extract(["", "Clustering"], name)["phrase"].dropna().tolist() == ["Clustering"]


def test_it_is_marked_and_never_one_of_the_ten():
    assert len(TEN) == 10 and tuple(compared_rankers(False).values()) == TEN
    others = list(compared_rankers(True).values())[10:]
    assert others == ["EmbedRank (not in paper B)", "EmbedRank++ (not in paper B)"]
