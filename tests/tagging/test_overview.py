import pandas as pd
import pytest

import kpgen
from kpgen.corpus.documents import as_documents
from kpgen.tagging import overview as module

DOCS = as_documents(
    pd.DataFrame(
        [
            ("a", "Neural networks", "We prune them.", 2020, ["neural networks", "pruning"]),
            ("b", "Neural Networks Again", "On graphs.", 2020, ["Neural Networks", "graphs"]),
            ("c", "A neural-network primer", "For all.", 2022, ["neural-network", "neural networks"]),
            ("d", "NEURAL NETWORKS", "We prune them.", 2020, ["neural networks", "pruning"]),  # a again
            ("e", "Graphs", "Undated.", None, ["graphs"]),
            ("f", "Editorial", "", 2022, []),
        ],
        columns=["id", "title", "abstract", "year", "keyphrases"],
    )
)


def test_a_repeat_counts_once_and_a_phrase_has_one_spelling():
    found = kpgen.overview(DOCS, DOCS)
    assert (found.records, found.repeats, found.untagged, found.undated, found.phrases) == (5, 1, 1, 1, 3)
    assert found.top_phrases().to_numpy().tolist() == [
        ["neural networks", 3, 100 * 3 / 5],
        ["graphs", 2, 100 * 2 / 5],
        ["pruning", 1, 100 * 1 / 5],
    ]
    assert repr(found).startswith("5 records and 3 distinct phrases in the collection")
    firsts = {record.id: record.listed(present=True)[:1] for record in kpgen.overview(DOCS, DOCS).listing()}
    assert firsts == {id_: ["neural networks"] for id_ in "abc"} | {"e": ["graphs"], "f": []}


def test_the_trend_is_a_share_of_each_years_records_with_zeros_filled_in():
    assert kpgen.overview(DOCS, DOCS).trend(2).iloc[:, :6].to_numpy().tolist() == [
        ["neural networks", 2020, 2, 2, 100, True],
        ["neural networks", 2022, 1, 2, 50, True],  # the editorial is one of that year's records
        ["graphs", 2020, 1, 2, 50, True],
        ["graphs", 2022, 0, 2, 0, True],
    ]


def test_a_tie_goes_to_the_phrase_that_is_ranked_higher():
    assert kpgen.overview(["Text."], {"0": ["zebra", "ant"]}).top_phrases(1)["phrase"].item() == "zebra"


@pytest.mark.parametrize(("limit", "value"), [("MAX_RECORDS", 2), ("MAX_CHARACTERS", 29 + 31)])
def test_past_a_limit_records_are_counted_but_not_listed_and_the_page_says_so(
    monkeypatch, tmp_path, limit, value
):
    monkeypatch.setattr(module, limit, value)
    found = kpgen.overview(DOCS, DOCS)
    assert [record.id for record in found.listing()] == ["a", "b"]
    assert found.top_phrases(1)["records"].item() == 3
    assert "Only the first 2 of the 5 records" in found.save(tmp_path / "r.html").read_text(encoding="utf-8")


def test_a_collection_without_years_or_phrases_still_gets_a_report(tmp_path):
    found = kpgen.overview(["Text."], {"0": []}, method="my method")
    assert found.top_phrases().empty
    assert found.trend().empty
    page = found.save(tmp_path / "report.html").read_text(encoding="utf-8")
    assert "No record gave a phrase" in page
    assert "my method" in page


def test_a_phrase_that_no_record_has_is_named():
    with pytest.raises(ValueError, match="no record has the phrase 'trees'"):
        kpgen.overview(DOCS, DOCS).trend(["graphs", "trees"])


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({}, ["not the authors&#39; own keywords", "by Frequency Order"]),
        ({"exclude": ["<study>", "results"]}, ["left out on request: &lt;study&gt;; results."]),
        ({"min_words": 2, "max_words": 3, "present_only": True}, ["least 2 words and at most 3", "occur in"]),
        ({"vocabulary": "terms.txt"}, ["of the vocabulary terms.txt, and nothing else"]),
        ({"vocabulary": ["graphs"], "keep_unlisted": True}, ["of a vocabulary, and other phrases were kept"]),
    ],
)
@pytest.mark.filterwarnings("ignore:The samples had no phrase")
def test_the_report_says_how_the_phrases_were_made(tmp_path, options, said):
    if options.get("vocabulary") == "terms.txt":
        options = {"vocabulary": tmp_path / "terms.txt"}
        options["vocabulary"].write_text("Graphs")
    tagged = kpgen.tag(
        DOCS, samples=DOCS.assign(phrases=DOCS["keyphrases"]), method="frequency", top=3, **options
    )
    page = kpgen.overview(DOCS, tagged).save(tmp_path / "report.html").read_text(encoding="utf-8")
    assert [sentence for sentence in said if sentence not in page] == []
    assert str(tmp_path) not in page
