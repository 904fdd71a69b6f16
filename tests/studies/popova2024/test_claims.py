from dataclasses import replace

from kpgen.studies.popova2024.claims import CLAIMS, claims_table, findings
from kpgen.studies.popova2024.labels import PAPER_SETS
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
    for measures in swapped:  # each lacks one cutoff of the other kind
        for key in [key for key in measures.values if key[-1] == 5]:
            measures.values.update({(*key[:2], k): measures[key] for k in (3, 10)})
    assert verdicts(swapped) == dict.fromkeys(CLAIMS, "contradicted") | {"B-3": "supported"}


def test_one_clear_exception_refutes_never(like_the_paper):
    pubmed = like_the_paper("pubmed")
    pubmed.values["F1_multi", "textrank", 5] += 1
    assert verdicts([pubmed])["B-6"] == "contradicted"


def test_noise_or_few_documents_decide_nothing(like_the_paper):
    assert verdicts([like_the_paper("kp20k", spread=30)])["B-6"] == "undecided"
    assert verdicts([like_the_paper("kp20k", documents=5)])["B-6"] == "undecided"


def test_one_reader_set_tests_only_its_side(like_the_paper):
    inspec = [like_the_paper("inspec")]
    assert [verdicts(inspec)[claim] for claim in ("B-4", "B-5")] == ["undecided", "supported"]
    readers, authors = judge_claim(findings(inspec)["B-4"])[1]
    assert (readers.verdict, authors.note) == ("supported", "the run lacks such sets")
