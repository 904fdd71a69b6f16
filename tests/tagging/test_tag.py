"""Samples under `frequency` give a ranking that is known in advance, so most tests use them."""

import json
from importlib.util import find_spec
from inspect import signature

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kpgen
from kpgen.corpus.documents import as_documents, read_fields, readable
from kpgen.evaluation.conventions import CONVENTIONS
from kpgen.tagging import methods as background
from kpgen.tagging.tag import SETTINGS, Tagger
from kpgen.tagging.tagged import Offset, locate
from kpgen.text.spelling import spelling_key

TITLE = "CO<sub>2</sub> capture with amine solvents"
ABSTRACT = "Amine solvents remove CO<sub>2</sub> from flue gas. We study solvent loss in a pilot plant."
GERMAN = "Tiefe Wurzeln verbessern die Trockentoleranz der Gerste. Wir haben vierzig Sorten untersucht."
DOCS = pd.DataFrame({"id": ["a"], "title": [TITLE], "abstract": [ABSTRACT]})
LISTS = [
    ["CO2 capture", "amine solvents", "study", "climate change"],
    ["CO2 capture", "amine solvent", "flue gas"],
    ["CO2 capture", "solvent loss in a pilot plant", "climate change"],
]
SAMPLES = pd.DataFrame({"id": "a", "phrases": LISTS})


def ranker(name):
    missing = pytest.mark.skipif(not find_spec("en_core_web_sm"), reason="the rankers need spaCy's model")
    return pytest.param(name, marks=missing)


def cut(table):
    return table["phrase"][table["selected"]].tolist()


def voted(**controls):
    return kpgen.tag(DOCS, samples=SAMPLES, method="frequency", **controls)


def test_an_aggregation_gives_what_aggregate_gives():
    columns = ["id", "rank", "phrase", "present", "score", "selected"]
    assert voted()[columns].equals(kpgen.aggregate(SAMPLES, readable(DOCS))[columns])


def test_offsets_point_into_the_original_text():
    table = voted().set_index("phrase")["offsets"]
    assert [DOCS[field][0][start:end] for field, start, end in table["CO2 capture"]] == [
        "CO<sub>2</sub> capture"
    ]
    assert table["amine solvents"] == [("title", 28, 42), ("abstract", 0, 14)]
    assert table["climate change"] == []


@pytest.mark.parametrize(
    ("controls", "expected"),
    [
        ({"absent": 0}, ["CO2 capture", "amine solvents", LISTS[2][1]]),
        ({"absent": 1, "top": 2}, ["CO2 capture", "climate change"]),
        ({"absent": 2, "top": 3}, ["CO2 capture", "amine solvents", "climate change"]),  # there is only one
    ],
)
def test_absent_phrases_of_an_aggregation(controls, expected):
    assert cut(voted(**controls)) == expected


@pytest.mark.parametrize(
    "controls", [{}, {"top": 4}, {"max_words": 1}, {"min_words": 2}, {"exclude": ["* learning *"]}]
)
def test_a_style_gives_as_many_absent_phrases_as_are_asked_for(controls):
    docs = kpgen.load("sample", limit=4)
    usual, asked = (kpgen.tag(docs, absent=count, **controls).query("selected") for count in (None, 3))
    assert asked.groupby("id")["present"].agg(lambda own: list(own).count(False)).tolist() == [3] * 4
    words = asked["phrase"].str.split()
    assert words.str.len().between(controls.get("min_words", 1), controls.get("max_words", 9)).all()
    assert "exclude" not in controls or not any("learning" in own for own in words)
    if "top" in controls:
        assert len(usual) == len(asked) == 4 * 4
    else:
        assert cut(asked[asked["present"]]) == cut(usual[usual["present"]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"absent": -1}, "from 0 up"),
        ({"absent": 1, "present_only": True}, "not both"),
        ({"absent": 3, "top": 2}, "less than 3"),
        ({"absent": 1, "method": "yake"}, "proposes no absent"),
        ({"learn": True, "method": "yake"}, "only a style can learn"),
        ({"learn": True}, "no record has keywords"),
    ],
)
def test_what_cannot_be_given_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        kpgen.tag(DOCS, **options)


def test_absent_terms_of_a_vocabulary_are_given_when_asked_for():
    last = kpgen.tag(DOCS).query("not present")["phrase"].iloc[-1]
    assert cut(kpgen.tag(DOCS, vocabulary=["flue gas", last])) == ["flue gas"]
    assert set(cut(kpgen.tag(DOCS, vocabulary=["flue gas", last], absent=1))) == {"flue gas", last}


def test_a_vocabulary_does_not_bring_a_piece_back_into_a_styles_list():
    unlisted = kpgen.tag(DOCS, top=3)["phrase"].tolist()
    piece = next(phrase for phrase in unlisted if " " in phrase).split()[0]
    assert cut(kpgen.tag(DOCS, top=3, vocabulary=[piece], keep_unlisted=True)) == unlisted


def test_filters_come_before_the_cut():
    assert cut(voted(top=2, exclude=["co2-capture"], present_only=True)) == ["amine solvents", LISTS[2][1]]
    assert cut(voted(top=9, min_words=3)) == ["solvent loss in a pilot plant"]
    assert cut(voted(top=9, max_words=1)) == ["study"]
    # Without CO2 capture, 5 votes for present phrases are left: 5 / 3 rounds to 2. Absent: 2 / 3 rounds to 1.
    assert cut(voted(exclude=["CO2 capture"])) == ["amine solvents", "climate change", LISTS[2][1]]


def test_commas_part_excluded_terms_but_not_a_vocabularys_heading():
    assert cut(voted(top=2, exclude=["CO2 capture, amine solvents"])) == ["climate change", LISTS[2][1]]
    terms = ["Gas, Flue", "Solvents, Amine", "Solvents"]
    assert cut(voted(vocabulary=terms)) == ["Solvents, Amine", "Solvents", "Gas, Flue"]
    assert cut(voted(vocabulary=terms, exclude=["solvents, amine"])) == ["Solvents", "Gas, Flue"]


def test_the_ranking_is_bounded_and_one_string_gives_only_its_cut():
    words = [f"word{number}" for number in range(100)]
    samples = pd.DataFrame({"id": "0", "phrases": [words[start : start + 2] for start in range(0, 100, 2)]})
    text = " ".join(words[:50])
    table = kpgen.tag([text], samples=samples, method="concat")
    assert table["present"].value_counts().to_dict() == {True: 20, False: 20}
    # Half of each sample's 2 phrases are present, on average.
    assert kpgen.tag(text, samples=samples, method="concat")["phrase"].tolist() == ["word0", "word50"]


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_the_table_is_scored_under_any_convention(convention):
    docs = DOCS.assign(keyphrases="amine solvents; pipelines")
    assert kpgen.evaluate(voted(), docs, convention)["all/r@m"] == 50


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "yaek"}, "Did you mean 'yake'"),
        ({"method": "frequency"}, "Give a model"),
        ({"method": "yake", "samples": SAMPLES}, "uses no language model"),
        ({"method": "yake", "style": "reader"}, "not both"),
        ({"samples": SAMPLES, "model": "any"}, "not both"),
        ({"generation": {"n": 3}}, "Name a model"),
        ({"top": 0}, "top must be"),
        ({"min_words": 3, "max_words": 2}, "at least 3"),
        ({"keep_unlisted": True}, "Give a vocabulary"),
        ({"exclude": [3]}, "not 3"),
        ({"method": "union", "samples": SAMPLES.assign(id="b")}, "nothing for the id 'a'"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        kpgen.tag(DOCS, **options)


def test_a_file_name_is_not_tagged_as_a_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    DOCS.to_csv("export.csv")
    with pytest.raises(ValueError, match="is a file"):
        kpgen.tag("export.csv", "yake")


def test_no_documents_give_an_empty_table():
    assert kpgen.tag([], "yake").columns.tolist() == voted().columns.tolist()


@pytest.mark.parametrize("method", [ranker("positionrank")])
def test_unreadable_and_empty_text_gets_no_phrase(method):
    texts = [ABSTRACT, GERMAN, "深根可以提高大麦的耐旱性。", "", "It is what it is, and that is all."]
    with pytest.warns(UserWarning, match="cannot read 2 document"):
        table = kpgen.tag(texts, method=method)
    assert table.attrs["unreadable"] == {"1": "de", "2": "zh"}
    assert table[table["phrase"].isna()]["id"].tolist() == ["1", "2", "3", "4"]
    assert cut(kpgen.tag(GERMAN, method=method, any_language=True))


def test_a_style_gives_no_phrase_for_empty_text_or_a_language_that_none_reads():
    welsh = "Mae gwreiddiau dwfn yn gwella gallu haidd i wrthsefyll sychder yn ystod yr haf yng Nghymru."
    with pytest.warns(UserWarning, match="cannot read 1 document"):
        table = kpgen.tag([ABSTRACT, welsh, "", "It is what it is, and that is all."])
    assert table.attrs["unreadable"] == {"1": "cy"}
    assert table[table["phrase"].isna()]["id"].tolist() == ["1", "2", "3"]
    assert cut(kpgen.tag(welsh, any_language=True))


def test_in_a_fusion_the_model_speaks_for_other_languages():
    samples = pd.DataFrame({"id": ["0", "1"], "phrases": [["Trockentoleranz", "Getreide"], ["耐旱性"]]})
    table = kpgen.tag([GERMAN, "深根可以提高大麦的耐旱性。"], samples=samples)
    assert cut(table) == ["Trockentoleranz", "Getreide", "耐旱性"]
    assert table["offsets"].tolist() == [[("abstract", 29, 44)], [], [("abstract", 9, 12)]]


def test_a_fusion_takes_absent_phrases_from_the_samples():
    assert "climate change" not in kpgen.tag(DOCS)["phrase"].tolist()
    assert "climate change" in kpgen.tag(DOCS, samples=SAMPLES)["phrase"].tolist()


@pytest.mark.parametrize("method", [None, ranker("tfidf")])
def test_chunks_give_what_the_whole_gives(method):
    docs = kpgen.load("sample", limit=6)
    tagger = Tagger(method=method)
    tagger.survey([docs[:4], docs[4:]])
    chunks = tagger.table(docs, tagger.results(docs[:1]) + tagger.results(docs[1:]))
    pd.testing.assert_frame_equal(chunks, kpgen.tag(docs, method=method), atol=1e-4)


def test_top_gives_that_many_distinct_phrases():
    table = kpgen.tag(kpgen.load("sample", limit=3), top=12)
    assert table["selected"].all()
    assert (
        table.groupby("id")["phrase"].agg(lambda own: len(set(map(spelling_key, own)))).tolist() == [12] * 3
    )


def test_the_field_cases_hold_for_the_default_method(shared):
    cases = map(json.loads, (shared / "reference" / "field_cases.jsonl").read_text().splitlines())
    for case in (case for case in cases if case["area"] == "extract"):
        phrases = [phrase.lower() for phrase in cut(kpgen.tag(pd.DataFrame([case["input"]]), top=10))]
        wanted, unwanted = (case["expected"].get(key, []) for key in ("must_include_any", "must_exclude"))
        assert not wanted or set(wanted) & set(phrases), case["id"]
        assert not [phrase for phrase in phrases if any(word in phrase for word in unwanted)], case["id"]


def test_offsets_point_into_the_users_own_text():
    title, abstract = "CO<sub>2</sub> capture", "<p>See https://example.org/capture on CO2 captures.</p>"
    docs = as_documents(pd.DataFrame({"title": title, "abstract": abstract, "as_is": [False, True]}))
    own, benchmark = read_fields(docs)
    assert locate("CO2 capture", own) == [Offset("title", 0, 22), Offset("abstract", 38, 50)]
    assert abstract[38:50] == "CO2 captures"
    assert locate("example", own) == []
    assert locate("CO2", own)[0] == Offset("title", 0, len("CO<sub>2</sub>"))
    assert locate("example", benchmark) == [Offset("abstract", 15, 22)]


@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.permutations(range(12)), st.integers(1, 11))
def test_the_background_owes_nothing_to_order_or_chunks(order, split):
    docs = pd.DataFrame({"title": "", "abstract": ["word " * (1 + 7 * number % 11) for number in range(12)]})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(background, "BACKGROUND_CHARACTERS", 100)
        whole = background.background_sample([docs])
        chunked = background.background_sample([docs.iloc[order[:split]], docs.iloc[order[split:]]])
    assert 1 < len(whole) < 11
    assert chunked["abstract"].tolist() == whole["abstract"].tolist()


def test_offsets_leave_out_other_words_with_the_same_stem():
    text = "The universe, a university, PET scans and pets were pruned."
    (fields,) = read_fields(as_documents(text))
    found = [[text[a:b] for _, a, b in locate(phrase, fields)] for phrase in ("universes", "pet", "pruning")]
    assert found == [["universe"], ["pets"], ["pruned"]]


@pytest.mark.parametrize("function", [kpgen.tag, kpgen.tag_files])
def test_every_setting_is_a_named_keyword_with_the_same_default(function):
    ours, declared = signature(function).parameters, signature(Tagger).parameters
    assert [ours[name].default for name in SETTINGS] == [declared[name].default for name in SETTINGS]


def test_a_document_with_empty_samples_is_tagged_by_the_style_alone():
    docs = pd.concat([DOCS.assign(id="b"), DOCS])
    samples = pd.concat([SAMPLES, pd.DataFrame({"id": "b", "phrases": [[], [" "]]})])
    with pytest.warns(UserWarning, match="no phrase for 1 of 2"):
        table = kpgen.tag(docs, samples=samples)
    assert table.attrs["method"].endswith("on stored samples")
    assert cut(table[table["id"] == "b"]) == cut(kpgen.tag(DOCS))
    assert cut(table[table["id"] == "a"]) == cut(kpgen.tag(DOCS, samples=SAMPLES))
    with pytest.warns(UserWarning, match="no phrase for 1 of 1"):
        assert "samples" not in kpgen.tag(docs[:1], samples=samples).attrs["method"]


def test_listed_and_excluded_terms_match_either_spelling():
    text = "Gambling behaviour in pubs. We study gambling behaviour and debt."
    samples = pd.DataFrame({"id": "0", "phrases": [["gambling behaviour", "debt"]]})
    options = {"method": "frequency", "samples": samples}
    assert cut(kpgen.tag([text], **options, exclude=["gambling behavior"])) == ["debt"]
    assert cut(kpgen.tag([text], **options, vocabulary=["Gambling behavior"])) == ["Gambling behavior"]
