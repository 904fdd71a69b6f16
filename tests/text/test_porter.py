import random

import pytest

import kpgen
from kpgen.text.porter import porter

ENDINGS = (
    "s ss sses ies ied eed ed ing y at bl iz ll e ational tional enci anci izer bli alli entli eli ousli "
    "ization ation ator alism iveness fulness ousness aliti iviti biliti fulli logi icate ative alize iciti "
    "ical ful ness al ance ence er ic able ible ant ement ment ent ion ou ism ate iti ous ive ize"
)


def test_known_stems():
    words = ["Caresses", "ponies", "ties", "hopping", "filing", "relational", "skies", "geology", "is"]
    assert list(map(porter, words)) == [
        "caress",
        "poni",
        "tie",
        "hop",
        "file",
        "relat",
        "sky",
        "geolog",
        "is",
    ]


def test_every_stem_is_nltks():
    theirs = pytest.importorskip("nltk.stem.porter").PorterStemmer().stem
    draw = random.Random(0)
    words = {
        "".join(draw.choices("aeybtlswÉ2", k=draw.randint(0, 5)) + draw.choices(ENDINGS.split(), k=count))
        for count in (0, 1, 2)
        for _ in range(4000)
    }
    words |= {*" ".join(kpgen.load("sample")["abstract"]).split(), "innings", "dying", "News", "exceed", "İs"}
    assert {word: porter(word) for word in words} == {word: theirs(word) for word in words}
