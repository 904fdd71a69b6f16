"""`learn=True` as the application wires it. The style's own part is tested in tests/styles."""

import json
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kpgen
from kpgen.cli import main
from kpgen.corpus.documents import as_documents
from kpgen.tagging import tag_files as job
from kpgen.tagging.methods import keyworded_sample
from kpgen.tagging.tag import Tagger

FIELD = "psychosocial epidemiology"  # in no text
GERMAN = "Wir haben vierzig Pflegekräfte über zwei Jahre begleitet und ihren Schlaf untersucht. " * 2
RECORDS = pd.DataFrame(
    [
        (
            f"Social ties and {outcome} in {group}",
            f"We followed {group} for two years. Those who reported loneliness had worse {outcome}.",
            f"loneliness; {outcome}; {FIELD}",
        )
        for group in ("nurses", "students", "widows", "farmers")
        for outcome in ("sleep", "memory", "diet")
    ],
    columns=["Title", "Abstract", "Author Keywords"],
)
TITLE, ABSTRACT, _ = RECORDS.iloc[0]
# Each is a record and its copy from another database. The style never sees the markup or the German.
COPIES = [
    [(TITLE, ABSTRACT)],
    [(TITLE, ABSTRACT), (f"{TITLE.upper()}.", "")],
    [(TITLE, ABSTRACT), ("A second title", f"<p>{ABSTRACT} © 2020 Elsevier Ltd. All rights reserved.</p>")],
    [(f"{TITLE} [Soziale Bindungen und der Schlaf von Pflegekräften]", f"{ABSTRACT} {ABSTRACT} {GERMAN}")]
    * 2,
]
KEYWORDS = st.lists(
    st.sampled_from(["nurses", "Social Ties", "two years", "night shifts", "loneliness", "diet", FIELD]),
    min_size=1,
).map("; ".join)


@pytest.fixture
def export(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    RECORDS.to_csv("export.csv", index=False)


def column(path, name):
    return [json.loads(line)[name] for line in Path(path).read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("copies", COPIES)
@settings(max_examples=3, deadline=None, derandomize=True)
@given(st.lists(KEYWORDS, min_size=2, max_size=2))
def test_no_keyword_of_a_record_or_its_copy_informs_its_phrases(copies, keywords):
    def result(cells):
        own = pd.DataFrame([(*text, cell) for text, cell in zip(copies, cells, strict=False)])
        docs = as_documents(pd.concat([own.set_axis(RECORDS.columns, axis=1), RECORDS[1:]]))
        tagger = Tagger(learn=True)
        tagger.survey([docs])
        return tagger.results(docs[:1])[0].ranking

    assert result(keywords) == result(["insomnia", "shift work"]) != []


def test_only_learning_offers_the_collections_keywords(export, capsys):
    summary = kpgen.tag_files("export.csv", "plain.jsonl")
    assert "12 records have keywords, in 'Author Keywords'" in str(summary) and "--learn" in str(summary)
    assert not any(FIELD in ranking for ranking in column("plain.jsonl", "ranking"))
    assert "--learn" not in str(kpgen.tag_files("export.csv", "yake.jsonl", method="yake"))

    RECORDS.rename(columns={"Author Keywords": "Topics"}).to_csv("export.csv", index=False)
    main(["tag", "export.csv", "--learn", "--gold", "Topics", "--absent", "1", "-o", "learned.jsonl"])
    said = capsys.readouterr().err
    assert "keywords of 12 records, in 'Topics'" in said and "--learn" not in said
    assert all(FIELD in phrases for phrases in column("learned.jsonl", "keyphrases"))


def test_chunks_and_files_make_no_difference(export, monkeypatch):
    monkeypatch.setattr(job, "CHUNK", 5)
    RECORDS[:4].to_csv("a.csv", index=False)
    RECORDS[4:].to_csv("b.csv", index=False)
    kpgen.tag_files(["a.csv", "b.csv"], "out.jsonl", learn=True, top=4)
    whole = kpgen.tag(RECORDS, learn=True, top=4)
    assert whole.attrs["method"] == "the author style, adapted to the records' keywords"
    scores = [phrase["score"] for details in column("out.jsonl", "details") for phrase in details]
    assert scores == pytest.approx(whole["score"].tolist(), abs=1e-3)


@given(st.integers(1, 12), st.integers(1, 12))
@settings(max_examples=15, deadline=None, derandomize=True)
def test_the_draw_from_a_large_collection_ignores_its_chunks(size, most):
    docs = as_documents(RECORDS)
    drawn = keyworded_sample((docs[start : start + size] for start in range(0, 12, size)), most)
    assert len(drawn) == most and drawn.equals(keyworded_sample([docs], most))


@pytest.mark.parametrize(("keywords", "tagged_again"), [(RECORDS.iloc[-1, 2], 7), ("insomnia", 12)])
def test_a_run_resumes_only_if_the_keywords_are_the_same(export, monkeypatch, keywords, tagged_again):
    def first_chunk_only(function, chunks):
        yield function(next(chunks))
        raise KeyboardInterrupt

    def noting(function, chunks):
        return (sizes.append(len(docs)) or function(docs) for docs in chunks)

    monkeypatch.setattr(job, "CHUNK", 5)
    with pytest.raises(KeyboardInterrupt):
        kpgen.tag_files("export.csv", "out.csv", learn=True, spread=first_chunk_only)
    changed, sizes = RECORDS.copy(), []
    changed.iloc[-1, 2] = keywords
    changed.to_csv("export.csv", index=False)
    kpgen.tag_files("export.csv", "out.csv", learn=True, spread=noting)
    assert sum(sizes) == tagged_again


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_phrases_that_kpgen_wrote_are_never_learned(export, suffix):
    RECORDS.assign(**{"Author Keywords": [FIELD] * 3 + [""] * 9}).to_csv("export.csv", index=False)
    kpgen.tag_files("export.csv", once := f"once.{suffix}")
    assert kpgen.tag_files(once, "twice.csv", learn=True).learned == 3
    tagger = Tagger(learn=True)
    tagger.survey([as_documents(kpgen.load("twice.csv"))])
    assert set(tagger.chosen.style.neighbours.phrases) == {FIELD}

    for path, gold in [(once, "keyphrases"), ("twice.csv", "input_keyphrases")]:
        with pytest.raises(ValueError, match="phrases that kpgen wrote"):
            kpgen.tag_files(path, "thrice.csv", learn=True, gold=gold)
        with pytest.raises(ValueError, match="phrases that kpgen wrote"):
            kpgen.tag(kpgen.load(path, gold=gold), learn=True)
