import json
import random

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kpgen
from kpgen.corpus.documents import as_documents
from kpgen.tagging.duplicates import Repeats, Spellings


def test_a_repeat_shares_its_title_and_one_more_thing():
    rows = [
        ("a", "Salt", "Salt raises blood pressure.", "10.1000/a", ""),
        ("b", "SALT.", "Salt raises blood pressure. © 2020 Elsevier Ltd.", "", "a"),
        ("c", "Salt", "", "https://doi.org/10.1000/A", "a"),
        ("d", "Another chapter", "", "10.1000/a", ""),
        ("e", "Editorial", "", "", ""),
        ("f", "Editorial", "", "", ""),
        ("f", "Editorial", "", "", "f"),
        ("g", "", "", "", ""),
        ("g", "", "", "", ""),
    ]
    docs = as_documents(pd.DataFrame(rows, columns=["id", "title", "abstract", "doi", "first"]))
    repeats = Repeats()
    assert repeats.first_ids(docs[:2]) + repeats.first_ids(docs[2:]) == docs["first"].tolist()


USES = ["neural networks", "neural networks", "Neural Network", "Barley", "barley", "dna", "DNA", "universe"]


@settings(derandomize=True, max_examples=20)
@given(st.permutations(USES), st.integers(0, len(USES)))
def test_the_commonest_spelling_wins_in_any_order(uses, split):
    spellings = Spellings()
    for part in (uses[:split], uses[split:]):
        spellings.add(as_documents([""]), [part])
    asked = ["neural-network", "Barley", "DNAs", "university"]
    assert list(map(spellings.of, asked)) == ["neural networks", "barley", "DNA", "university"]


# Each inner list has the spellings of one meaning.
LOOK_ALIKES = [
    [["pet", "pets"], ["PET"]],
    [["Co adsorption"], ["CO adsorption"], ["co-adsorption"]],
    [["Mg"], ["MG", "MGs"], ["mg"]],
    [["mineral", "minerals"], ["MINeral"]],
    [["aid", "aids"], ["AIDS"]],
    [["turkey", "turkeys"], ["Turkey"]],
    [["apple product", "apple products"], ["Apple product", "Apple products"]],
    [["window", "windows"], ["Windows"]],
    [["sprint trial", "sprint trials"], ["SPRINT trial"]],
    [["universe", "universes"], ["university", "universities"]],
    [["economics"], ["economic"]],
]
MEANINGS = {spelling: same[0] for group in LOOK_ALIKES for same in group for spelling in same}


@pytest.mark.parametrize("seed", range(8))
def test_no_phrase_is_replaced_by_a_word_that_its_record_does_not_mean(seed, tmp_path):
    phrases = random.Random(seed).choices(list(MEANINGS), k=80)
    abstracts = [f"Report {at} looks closely at {phrase} over time." for at, phrase in enumerate(phrases)]
    docs = pd.DataFrame({"id": [f"r{at}" for at in range(80)], "abstract": abstracts})
    docs.to_csv(tmp_path / "in.csv", index=False)
    samples = docs[["id"]].assign(phrases=[[phrase] for phrase in phrases])
    options = {"samples": samples, "method": "frequency", "overview": True}
    summary = kpgen.tag_files(tmp_path / "in.csv", tmp_path / "out.jsonl", **options)

    given = [json.loads(line)["keyphrases"][0] for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    meant = [MEANINGS[phrase] for phrase in phrases]
    assert [MEANINGS[phrase] for phrase in given] == meant
    assert len(set(given)) == len(set(meant))  # and each meaning has one spelling
    for overview in (summary.overview, kpgen.overview(docs, samples)):
        top = overview.top_phrases(100)
        counts = dict(zip(top["phrase"].map(MEANINGS), top["records"], strict=True))
        assert counts == pd.Series(meant).value_counts().to_dict()
        assert [record.phrases[0][0] for record in overview.listing()] == given


def test_a_records_own_text_shows_that_a_capital_is_no_names():
    texts = ["We count the harms.", "We count one harm.", "We tried some GPU kernels here.", "More."]
    phrases = ["Harms", "harm", "GPU Kernels", "GPU kernels"]
    spellings = Spellings()
    spellings.add(as_documents(texts), [[phrase] for phrase in phrases])
    assert list(map(spellings.of, phrases)) == ["harm", "harm", "GPU kernels", "GPU kernels"]


def test_a_capital_that_may_be_a_titles_is_dropped_but_never_added():
    phrases = ["Deep Learning", "Deep Learning", "deep learning", "Windows", "window", "window"]
    spellings = Spellings()
    spellings.add(as_documents(phrases), [[phrase] for phrase in phrases])
    assert list(map(spellings.of, phrases)) == ["deep learning"] * 3 + phrases[3:]
