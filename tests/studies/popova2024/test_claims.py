from dataclasses import replace

import numpy as np
import pytest

from kpgen.studies.popova2024.claims import CLAIMS, claims_table, diagnose, findings, kind_boundary
from kpgen.studies.popova2024.datasets import PAPER_SETS
from kpgen.studies.verdicts import judge_claim


def verdicts(results):
    return {claim: judge_claim(found)[0] for claim, found in findings(results).items()}


def test_the_papers_own_numbers_support_its_claims_and_give_its_counts(like_the_paper):
    results = [like_the_paper(name) for name in PAPER_SETS]
    assert verdicts(results) == dict.fromkeys(CLAIMS, "supported")
    counts = claims_table(results).frame["Ahead (published)"].tolist()
    assert counts[-5:] == ["6 of 6", "6 of 6", "24 of 24", "6 of 6", "56 of 60"]


def test_swapping_readers_and_authors_contradicts_every_claim_about_them(like_the_paper):
    swapped = [
        replace(like_the_paper("kp20k"), paper_set="semeval2010"),
        replace(like_the_paper("inspec"), paper_set="kp20k"),
    ]
    for means in swapped:  # each lacks one cutoff of the other kind
        for key in [key for key in means.values if key[-1] == 5]:
            means.values.update({(*key[:2], k): means[key] for k in (3, 10)})
    assert verdicts(swapped) == dict.fromkeys(CLAIMS, "contradicted") | {"B-3": "supported"}


def test_one_clear_exception_refutes_never(like_the_paper):
    pubmed = like_the_paper("pubmed")
    pubmed.values["F1_multi", "TextRank", 5] += 1
    assert verdicts([pubmed])["B-6"] == "contradicted"


def test_noise_or_few_documents_decide_nothing(like_the_paper):
    assert verdicts([like_the_paper("kp20k", spread=30)])["B-6"] == "undecided"
    assert verdicts([like_the_paper("kp20k", documents=5)])["B-6"] == "undecided"


def test_one_reader_set_tests_only_its_side(like_the_paper):
    inspec = [like_the_paper("inspec")]
    assert [verdicts(inspec)[claim] for claim in ("B-4", "B-5")] == ["undecided", "supported"]
    readers, authors = judge_claim(findings(inspec)["B-4"])[1]
    assert (readers.verdict, authors.note) == ("supported", "the run lacks such sets")


def test_the_boundary_lies_between_semeval2010_and_kp20k():
    assert kind_boundary() == pytest.approx((1.12 - 3.2125) / 2)


@pytest.mark.parametrize("name", PAPER_SETS)
def test_a_collection_with_a_published_sets_numbers_is_of_its_kind(like_the_paper, name):
    found = diagnose(like_the_paper(name, own=True))
    reader = PAPER_SETS[name].annotators == "reader"
    assert found[:2] == (("reader", "yes") if reader else ("author", "no"))
    assert ("Ban single words (min_words=2)" if reader else "Keep single words") in found.text


@pytest.mark.parametrize("doubt", [{"spread": 30}, {"documents": 19}])
def test_noise_or_few_documents_give_no_diagnosis(like_the_paper, doubt):
    found = diagnose(like_the_paper("inspec", own=True, **doubt))
    assert found[:2] == ("undecided", "undecided")
    assert "do not settle" in found.text


def test_gold_that_no_ranker_finds_is_of_neither_kind(like_the_paper):
    # Both groups score 0, and a lead of 0 lies on the readers' side of the boundary.
    means = like_the_paper("inspec", own=True)
    for value in means.values.values():
        value[:] = 0
    found = diagnose(means)
    assert found[:2] == ("undecided", "undecided")
    assert "best ranker's F1@5 is 0.0" in found.text


def test_a_users_system_counts_towards_no_verdict_and_no_diagnosis(like_the_paper):
    results = [like_the_paper(name) for name in PAPER_SETS]
    before = claims_table(results).to_csv(), list(map(diagnose, results))
    for means in results:
        for statistic, value in {"single_word_phrases": 5, "F1_all": 1, "F1_multi": 99}.items():
            means.values.update({(statistic, "Mine", k): np.full(401, value) for k in means.cutoffs})
        assert means.methods[-1] == "Mine"
    assert (claims_table(results).to_csv(), list(map(diagnose, results))) == before
