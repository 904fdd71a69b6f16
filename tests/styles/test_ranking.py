import pandas as pd
import pytest

import kpgen
from kpgen.styles import SHIPPED
from kpgen.styles.ranking import rank
from kpgen.styles.style import load_style
from kpgen.text.spelling import spelling_key

AUTHOR = load_style("author")


@pytest.fixture(scope="module")
def docs():
    return kpgen.load("sample")


def chances(ranking):
    return dict(zip(ranking.phrases, ranking.probabilities, strict=True))


def selected(docs, **options):
    table = kpgen.tag(docs, **options)
    return table["phrase"][table["selected"]].tolist()


def samples(docs, *lists):
    return pd.DataFrame({"id": docs["id"].iloc[0], "phrases": list(lists)})


@pytest.mark.parametrize("name", SHIPPED)
def test_rankings_are_sorted_distinct_probabilities(docs, name):
    for ranking in rank(docs, load_style(name)):
        assert ranking.probabilities == sorted(ranking.probabilities, reverse=True)
        assert 1 > ranking.probabilities[0] > ranking.probabilities[-1] > 0
        assert len(set(map(spelling_key, ranking.phrases))) == len(ranking.phrases)


def test_other_documents_do_not_move_a_score(docs):
    texts = ["", *docs["abstract"], "It is."]
    together = rank(texts, AUTHOR)
    assert together[0].phrases == together[-1].phrases == []
    assert chances(rank(texts[5], AUTHOR)[0]) == pytest.approx(chances(together[5]), abs=1e-3)


def test_the_end_of_a_long_document_counts(docs):
    ending = " Quantum tunnelling limits small transistors, so we measure quantum tunnelling in silicon." * 8
    ranking = rank(" ".join(docs["abstract"]) + ending, AUTHOR)[0]
    assert "quantum tunnelling" in ranking.phrases[:10]


def test_a_long_document_gets_a_list_of_the_usual_length_on_its_opening_subject(docs):
    title, abstract = docs.loc[0, ["title", "abstract"]]
    whole = pd.DataFrame({"title": [title], "abstract": " ".join([abstract, abstract, *docs["abstract"]])})
    short, long = selected(docs.head(1)), selected(whole)
    assert short[0] in long and len(long) <= 2 * len(short)


def test_votes_lift_a_phrase_and_absent_ones_become_candidates(docs):
    one = docs.head(1)
    first, second, third = rank(one, AUTHOR)[0].phrases[:3]
    without = rank(one, AUTHOR, samples(one, [first, second]))[0]
    voted = rank(one, AUTHOR, samples(one, [first, third.upper(), "lunar geology"]))[0]
    assert chances(voted)[third] > chances(without)[third]
    assert not voted.present[voted.phrases.index("lunar geology")]
    assert "lunar geology" not in selected(one, samples=samples(one, [first, "lunar geology"]))


def test_a_vote_counts_for_less_in_a_list_of_junk(docs):
    one = docs.head(1)
    phrases = rank(one, AUTHOR, present_only=True)[0].phrases
    good, junk = (
        rank(one, AUTHOR, samples(one, [phrases[6], *rest]))[0] for rest in (phrases[:6], phrases[-6:])
    )
    assert chances(good)[phrases[6]] > chances(junk)[phrases[6]]


def test_samples_without_phrases_leave_the_style_as_it_is(docs):
    one = docs.head(1)
    assert rank(one, AUTHOR, samples(one, [], [])) == rank(one, AUTHOR)


def test_fusion_beats_both_of_its_inputs_on_a_model_it_never_saw(shared):
    docs = kpgen.load("semeval2010")
    llama = kpgen.load_samples(shared / "data/predictions/semeval2010.test.llama3.jsonl.gz")
    systems = kpgen.aggregate(llama, docs, "single"), kpgen.tag(docs), kpgen.tag(docs, samples=llama)
    *inputs, fused = (kpgen.evaluate(system, docs)["present/f1@m"] for system in systems)
    assert fused > max(inputs)


KIDNEY = (
    "Chronic kidney disease in miners. Chronic kidney disease is common, so we linked chronic kidney "
    "disease to dust. Post-traumatic stress disorder (PTSD) was rare, and PTSD did not predict it."
)


@pytest.mark.parametrize("top", [None, 8])
def test_each_concept_takes_one_place(top):
    phrases = selected(KIDNEY, top=top)
    assert "chronic kidney disease" in phrases
    assert not {"kidney disease", "kidney", "chronic kidney", "linked", "rare", "predict"} & set(phrases)
    assert not {"PTSD", "post-traumatic stress disorder"} <= set(map(str.lower, phrases)) | set(phrases)


def test_a_phrase_that_the_controls_refuse_keeps_out_no_other():
    text = "Gambling and debt. Gambling is common, and gambling hurts. We measure gambling harm in families."
    assert "gambling harm" in selected(text, exclude=["gambling"], top=3)
    assert "gambling harm" in selected(text, min_words=2, top=3)


def test_the_bank_offers_phrases_that_the_text_lacks_and_a_fixed_list_takes_no_unlikely_one(docs):
    table = kpgen.tag(docs)
    absent = table[~table["present"]].merge(docs, on="id")
    assert absent["id"].nunique() == len(docs)
    assert not any(map(kpgen.is_present, absent["phrase"], absent["title"], absent["abstract"], strict=True))
    fixed = kpgen.tag(docs, top=15)
    assert set(fixed["phrase"][~fixed["present"]]) <= set(absent["phrase"][absent["selected"]])
