import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kpgen
from kpgen.corpus.documents import as_documents
from kpgen.tagging.acronyms import definitions
from kpgen.tagging.concepts import Concepts

GPU = "We use graphics processing units (GPUs) here."
PET = "Tumours show in positron emission tomography (PET) scans."


def terms(*records):
    """The term for each record's first phrase. A record is its text and its phrases."""
    concepts = Concepts()
    concepts.add(as_documents([text for text, *_ in records]), [phrases for _, *phrases in records])
    return [concepts.of(phrase) for _, phrase, *_ in records]


def mentions(*phrases):
    return [(f"We looked at {phrase} over time.", phrase) for phrase in phrases]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (GPU, [("GPUs", "graphics processing units")]),
        ("The quality of life (QoL; n = 4) fell.", [("QoL", "quality of life")]),
        ("We took an electroencephalogram [EEG].", [("EEG", "electroencephalogram")]),
        ("Bottles of PET (polyethylene terephthalate).", [("PET", "polyethylene terephthalate")]),
        ("Deep data-driven design (DDDD) pays.", [("DDDD", "Deep data-driven design")]),
        ("Sold in Boston (USA), with cobalt (Co) and zinc (n = 4).", []),
        ("It was good. Power use (GPU) rose.", []),
        ("We used PET (patients entered the trial after a long wait).", []),
    ],
)
def test_definitions_are_found(text, found):
    assert list(definitions(text)) == found


@pytest.mark.parametrize(
    "variants",
    [
        ("behaviour change", "behavior changes"),
        ("multi-core CPUs", "multicore CPU", "multi core CPU"),
        ("well-being", "wellbeing"),
        ("health care", "healthcare"),
        ("meta-analyses", "meta-analysis"),
        ("type II diabetes", "type 2 diabetes"),
        ("two-factor model", "2-factor models"),
        ("IL-6", "IL6"),
        ("multi-centre trial", "multicenter trials"),
    ],
)
def test_variants_take_the_commonest(variants):
    assert set(terms(*mentions(*variants, variants[-1]))) == {variants[-1]}


@pytest.mark.parametrize(
    "phrases",
    [
        ("re-creation", "recreation"),
        ("green house", "greenhouse"),
        ("timbre", "timber"),
        ("Labour Party", "labor party"),
        ("IV drugs", "4 drugs"),
        ("type 1 diabetes", "type 2 diabetes"),
        ("5-1 split", "51 split"),
        ("CO-adsorption", "coadsorption"),
    ],
)
def test_other_words_stay_apart(phrases):
    records = [(f"They said that Labour would have {phrase} soon.", phrase) for phrase in phrases]
    assert terms(*records) == list(phrases)


def test_an_acronym_and_its_long_forms_take_the_commonest():
    graphical = ("A graphical processing unit (GPU) is fast.", "graphical processing unit")
    long, short = (GPU, "graphics processing units"), (GPU, "GPUs")
    assert set(terms(long, long, graphical, short)) == {"graphics processing units"}
    assert set(terms(long, graphical, short, short, short, *mentions("GPU"))) == {"GPUs"}
    assert terms(*mentions("GPU", "graphics processing unit")) == ["GPU", "graphics processing unit"]


@pytest.mark.parametrize(
    ("acronym", "one", "other"),
    [
        ("PET", "positron emission tomography", "polyethylene terephthalate"),
        ("DM", "decision making", "decision maker"),
        ("GM", "generative model", "general model"),
        ("HT", "hypertension", "hypotension"),
    ],
)
def test_an_acronym_defined_in_two_ways_stays_apart(acronym, one, other):
    records = [(f"On {one} ({acronym}).", one)] * 9 + [(f"On {other} ({acronym}).", other)]
    records += [(f"On {one} ({acronym}).", acronym)]
    assert terms(*records) == [phrase for _, phrase in records]


@pytest.mark.parametrize(
    "form", ["graphics procesing units", "graphics processing unit cards", "graphics processing units~"]
)
def test_one_slip_is_no_second_meaning(form):
    slip = (f"We use {form} (GPUs).", "GPUs")
    assert set(terms(slip, *[(GPU, "graphics processing units")] * 5)) == {"graphics processing units"}


def test_an_acronym_is_spelt_out_only_for_records_on_its_topic():
    imaging = [(PET, "positron emission tomography", "tumours")] * 4
    assert set(terms(*imaging, ("PET finds a tumour.", "PET", "tumour"))) == {"positron emission tomography"}
    assert terms(*imaging, ("We recycle PET bottles.", "PET", "bottles"))[-2:] == [imaging[0][1], "PET"]


def test_in_a_larger_collection_an_acronym_that_mostly_other_topics_use_stays_apart():
    records = [
        (PET, "positron emission tomography", "tumours"),
        ("We recycle PET bottles.", "PET", "bottles"),
    ]
    assert terms(*records) == ["PET", "PET"]
    assert terms(*records, *mentions("owls") * 50)[:2] == ["positron emission tomography", "PET"]


def test_a_word_that_looks_like_an_acronym_or_a_name_is_left_alone():
    aids = "We treat acquired immune deficiency syndrome (AIDS)."
    records = [(PET, "PET"), (aids, "AIDS"), *mentions("pets", "aids", "turkey")]
    records += [("Prices rose faster in Turkey (TUR) than anywhere else.", "TUR")] * 2
    records += [(PET, "positron emission tomography"), (aids, "acquired immune deficiency syndrome")] * 2
    assert terms(*records)[:6] == [records[-2][1], records[-1][1], "pets", "aids", "turkey", "TUR"]


RECORDS = [(GPU, "GPUs"), (GPU, "graphics processing units"), (PET, "PET"), (PET, "tumours")]
RECORDS += mentions("GPU", "tumor", "multicore", "multi-core", "pets", "Tumors")


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.permutations(RECORDS), st.integers(1, len(RECORDS) - 1))
def test_order_and_chunks_make_no_difference_and_a_term_is_its_own_term(records, split):
    concepts = Concepts()
    for part in (records[:split], records[split:]):
        concepts.add(as_documents([text for text, _ in part]), [[phrase] for _, phrase in part])
        concepts.of("GPU")
    found = [concepts.of(phrase) for _, phrase in RECORDS]
    assert found == terms(*RECORDS) == list(map(concepts.of, found))


def test_files_have_terms_and_the_table_has_both(tmp_path):
    abstracts = [GPU, "A GPU is fast.", "One GPU is enough.", PET, "Polyethylene terephthalate (PET) melts."]
    docs = pd.DataFrame({"id": list("abcde"), "abstract": abstracts})
    phrases = [["graphics processing units", "GPUs"], ["GPU"], ["GPU"], ["PET"], ["PET"]]
    options = {"samples": docs[["id"]].assign(phrases=phrases), "method": "frequency"}
    table = kpgen.tag(docs, **options)
    assert table["phrase"].tolist() == [phrase for own in phrases for phrase in own]
    assert table["term"].tolist() == ["GPU"] * 4 + ["PET"] * 2

    docs.to_csv(tmp_path / "in.csv", index=False)
    summary = kpgen.tag_files(tmp_path / "in.csv", tmp_path / "out.jsonl", overview=True, **options)
    (detail,) = json.loads((tmp_path / "out.jsonl").read_text().splitlines()[0])["details"]
    assert detail["phrase"] == "GPU"
    assert [GPU[span["start"] : span["end"]] for span in detail["offsets"]] == phrases[0]
    assert summary.overview.top_phrases(1)[["phrase", "records"]].to_numpy().tolist() == [["GPU", 3]]
    assert str(summary).endswith("define them in several ways: PET")


def test_other_languages_merge_inflected_phrases_and_no_single_words():
    text = "Nous étudions {} dans plusieurs régions, et nous montrons leurs effets sur la vie des habitants."
    phrases = [
        "marché",
        "marché",
        "marche",
        "cours",
        "cours",
        "cour",
        *["réseaux sociaux"] * 2,
        "réseau social",
    ]
    found = terms(*((text.format(phrase), phrase) for phrase in phrases))
    assert found == [*phrases[:-1], "réseaux sociaux"]


def test_capitals_join_a_term_of_the_thesaurus():
    concepts = Concepts({"gambling harm"}, only_case=True)
    docs = as_documents(["On gambling harm.", "More on gambling harm.", "Gambling harm is common."])
    concepts.add(docs, [["gambling harm"], ["gambling harm"], ["Gambling harm"]])
    assert concepts.of("Gambling harm") == "gambling harm"
