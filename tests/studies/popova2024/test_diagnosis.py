import pytest

from kpgen.studies.popova2024.diagnosis import diagnose, kind_boundary
from kpgen.studies.popova2024.labels import PAPER_SETS


def test_the_boundary_lies_between_semeval2010_and_kp20k():
    assert kind_boundary() == pytest.approx((1.12 - 3.2125) / 2)


@pytest.mark.parametrize("name", PAPER_SETS)
def test_a_collection_with_a_published_sets_numbers_is_of_its_kind(like_the_paper, name):
    found = diagnose(like_the_paper(name, own=True))
    reader = PAPER_SETS[name].annotators == "reader"
    assert found[:2] == (("reader", "yes") if reader else ("author", "no"))
    assert ("Ban single words (min_words=2)" if reader else "Keep single words") in found.text


@pytest.mark.parametrize("doubt", [{"spread": 30}, {"documents": 19}])
def test_noise_or_few_documents_decide_nothing(like_the_paper, doubt):
    found = diagnose(like_the_paper("inspec", own=True, **doubt))
    assert found[:2] == ("undecided", "undecided")
    assert "do not settle" in found.text


def test_gold_that_no_ranker_finds_is_of_neither_kind(like_the_paper):
    # Both groups score 0, and a lead of 0 lies on the readers' side of the boundary.
    measures = like_the_paper("inspec", own=True)
    for value in measures.values.values():
        value[:] = 0
    found = diagnose(measures)
    assert found[:2] == ("undecided", "undecided")
    assert "best ranker's F1@5 is 0.0" in found.text
