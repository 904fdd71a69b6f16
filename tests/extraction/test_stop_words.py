import pandas as pd
import pytest

import kpgen
from kpgen.extraction.stop_words import EXTENDED, added_words

pytest.importorskip("en_core_web_sm")

TEXT = "This paper describes a new routing protocol for other networks."


@pytest.mark.parametrize(
    ("stop_words", "expected"),
    [
        ("none", ["paper", "new routing protocol", "other networks"]),
        ("default", ["paper", "new routing protocol", "networks"]),
        ("extended", ["routing protocol", "networks"]),
        (["Protocol", "PAPER"], ["new routing", "networks"]),
    ],
)
def test_each_kind_of_list(stop_words, expected):
    assert kpgen.extract(TEXT, "firstphrases", stop_words=stop_words)["phrase"].tolist() == expected


def test_a_file_as_people_save_it(tmp_path):
    path = tmp_path / "words.txt"
    path.write_bytes('\ufeff# my own list\r\nPaper, "new";étude\r\n\r\nresults\t\r\n'.encode())
    assert added_words(path) == added_words(str(path)) == {"paper", "new", "étude", "results"}


@pytest.mark.parametrize(
    ("stop_words", "message"),
    [("english", "no stop list or file called 'english'"), (["et al"], "not 'et al'"), ([3], "not 3")],
)
def test_a_bad_list_is_explained(stop_words, message):
    with pytest.raises(ValueError, match=message):
        added_words(stop_words)


def test_a_word_is_derived_when_its_ban_raises_f1():
    # Three candidates, two gold phrases and one hit give F1 = 2/5. Without "new" there are two hits: 4/5.
    # Without "paper" there are two candidates: 2/4. Every other ban loses the hit or changes nothing.
    docs = pd.DataFrame({"abstract": [TEXT], "keyphrases": [["routing protocols", "network"]]})
    assert kpgen.derive_stop_words(docs) == ["new", "paper"]
    assert kpgen.derive_stop_words(docs, threshold=0.11) == ["new"]


def test_deriving_needs_gold():
    with pytest.raises(ValueError, match="no 'keyphrases'"):
        kpgen.derive_stop_words(pd.DataFrame({"abstract": [TEXT]}))


def test_inspecs_training_labels_give_the_extended_list(shared):
    derived = kpgen.derive_stop_words(kpgen.load("inspec", "train"))
    assert derived[:3] == ["paper", "new", "results"]
    # Symbols such as "%" are never candidates here, which also moves a few words near the threshold.
    assert (len(EXTENDED), len(EXTENDED.intersection(derived)), len(derived)) == (165, 161, 166)
