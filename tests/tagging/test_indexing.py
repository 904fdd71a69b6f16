import json
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kpgen
from kpgen.corpus.documents import as_documents
from kpgen.tagging.tag import Tagger

GROUPS = {"nurses": "Humans", "students": "Humans", "widows": "Humans", "rats": "Animals", "mice": "Animals"}
OUTCOMES = {"sleep": "Sleep", "memory": "Cognition, Human and Animal", "diet": "Diet"}
TERMS = ["Humans", "Animals", *OUTCOMES.values(), "Years", "Gout"]
DOCS = pd.DataFrame(
    [
        (
            f"Noise and {outcome} in {group}",
            f"We followed {group} for years. Their {outcome} changed.",
            [a, b],
        )
        for group, a in GROUPS.items()
        for outcome, b in OUTCOMES.items()
    ],
    columns=["title", "abstract", "keyphrases"],
)
NEW = pd.DataFrame([("Heat and memory in rats", "We kept rats warm for years.", [])], columns=DOCS.columns)


def selected(docs, vocabulary=TERMS, **options):
    table = kpgen.tag(pd.concat([NEW, docs], ignore_index=True), vocabulary=vocabulary, **options)
    return dict(table.query("id == '0' and selected")[["phrase", "present"]].to_numpy())


def test_terms_that_the_text_lacks_are_learned_and_one_that_indexers_pass_over_is_dropped():
    assert selected(DOCS) == {"Years": True}
    learned = selected(DOCS, learn=True)
    assert {"Animals", OUTCOMES["memory"]} <= set(learned) and not any(learned.values())
    assert selected(DOCS, learn=True, present_only=True, top=5) == {"Years": True}
    assert "Animals" not in selected(DOCS, learn=True, exclude=["animals"])


def test_a_keyword_may_be_a_synonym_or_a_uri():
    vocabulary = pd.DataFrame(
        {"term": TERMS, "synonyms": [f"{t} x" for t in TERMS], "uri": [f"urn:{at}" for at in range(7)]}
    )
    keywords = [[f"{a} x", f"urn:{TERMS.index(b)}", "unlisted"] for a, b in DOCS["keyphrases"]]
    assert selected(DOCS.assign(keyphrases=keywords), vocabulary, learn=True) == selected(DOCS, learn=True)
    with pytest.raises(ValueError, match="none of the records' keywords is a term"):
        selected(DOCS, ["Gout"], learn=True)


TITLE, ABSTRACT, _ = DOCS.iloc[0]
COPIES = [(TITLE, ABSTRACT), (f"{TITLE.upper()}.", ""), ("A second title", f"<p>{ABSTRACT}</p>")]


def surveyed(docs):
    tagger = Tagger(vocabulary=TERMS, learn=True)
    tagger.survey([docs := as_documents(docs)])
    return tagger, docs


@settings(max_examples=4, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.sampled_from([*TERMS, "unlisted"]), min_size=1), min_size=3, max_size=3))
def test_no_keyword_of_a_record_or_its_copies_informs_its_terms(keywords):
    def result(cells):
        own = pd.DataFrame(
            [(*text, cell) for text, cell in zip(COPIES, cells, strict=True)], columns=DOCS.columns
        )
        tagger, docs = surveyed(pd.concat([own, DOCS[1:]], ignore_index=True))
        return tagger.results(docs[:1])[0].ranking

    assert result(keywords) == result([["Gout"]] * 3) != []


def test_a_run_on_other_keywords_is_another_run():
    changed = DOCS.assign(keyphrases=[["Gout"], *DOCS["keyphrases"][1:]])
    first, again, other = (surveyed(docs)[0].fingerprint for docs in (DOCS, DOCS, changed))
    assert first == again != other


@pytest.mark.parametrize("labelled", [1, len(DOCS)])
def test_files_get_the_same_terms(tmp_path, labelled):
    docs = pd.concat([NEW, DOCS[:labelled]], ignore_index=True)
    docs.to_json(tmp_path / "in.jsonl", orient="records", lines=True)
    summary = kpgen.tag_files(tmp_path / "in.jsonl", tmp_path / "out.jsonl", vocabulary=TERMS, learn=True)
    first = json.loads(Path(tmp_path / "out.jsonl").read_text().splitlines()[0])
    assert first["keyphrases"] == list(selected(DOCS[:labelled], learn=True)) and summary.learned == labelled
