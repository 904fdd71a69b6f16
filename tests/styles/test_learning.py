import pickle

import pandas as pd
import pytest

import kpgen
from kpgen.styles.bank import in_usual_case
from kpgen.styles.learning import learn
from kpgen.styles.ranking import rank
from kpgen.styles.style import load_style

GROUPS = "nurses students widows farmers migrants soldiers carers teachers prisoners sailors".split()  # noqa: SIM905
OUTCOMES = ["sleep", "blood pressure", "memory", "diet"]


@pytest.fixture(scope="module")
def export():
    rows = [
        (
            f"Social ties and {outcome} in {group}",
            f"We followed {group} for two years. Those who reported loneliness had worse {outcome}.",
            ["Loneliness", outcome, "Psychosocial epidemiology"],
        )
        for group in GROUPS
        for outcome in OUTCOMES
    ]
    return pd.DataFrame(rows, columns=["title", "abstract", "keyphrases"])


def chance(docs, style, phrase):
    (ranking,) = rank(docs.head(1), style)
    return dict(zip(map(str.lower, ranking.phrases), ranking.probabilities, strict=True)).get(phrase, 0)


def test_a_collections_own_topic_gains_and_its_keywords_are_offered(export):
    before, after = load_style("author"), learn(export)
    assert chance(export, after, "loneliness") > chance(export, before, "loneliness")
    absent = kpgen.tag(export[:1], after).query("not present")["phrase"].str.lower().tolist()
    assert "psychosocial epidemiology" in absent[:3]
    assert chance(export, before, "psychosocial epidemiology") == 0


@pytest.mark.parametrize("copy", [{}, {"title": "Another title"}, {"abstract": "Nurses sleep little."}])
def test_no_records_own_keywords_inform_its_phrases(export, copy):
    """Nor do those of its copy from another database, which shares its title or its abstract."""

    def ranking(gold):
        first = export.head(1).assign(keyphrases=[gold])
        docs = pd.concat([first.assign(**copy), first, export[1:]], ignore_index=True)
        return rank(first, learn(docs))

    assert ranking(["nurses", "night shifts", "Two Years"]) == ranking(
        ["social ties", "insomnia", "loneliness"]
    )


def test_a_learned_style_travels_to_a_worker_but_saves_no_text(export, tmp_path):
    style = learn(export)
    assert rank(export[:2], pickle.loads(pickle.dumps(style))) == rank(export[:2], style)
    style.save(tmp_path / "ours.style")
    assert b"sychosocial epidemiology" not in (tmp_path / "ours.style").read_bytes()
    assert style.fingerprint != load_style(tmp_path / "ours.style").fingerprint


def test_keywords_that_no_bank_could_hold_and_records_without_any(export):
    odd = export.assign(keyphrases=[["D12, G41", "42"]] * len(export))
    assert not {"D12, G41", "42"} & set(kpgen.tag(odd[:1], learn(odd))["phrase"])
    with pytest.raises(ValueError, match="no record has both text and keywords"):
        learn(export.assign(keyphrases=[[]] * len(export)))


def test_keywords_take_the_capitals_that_sentences_give_their_words():
    texts = ["We ran a new hidden Markov model on fMRI data from New York, and a new model, in New York."] * 2
    typed = ["Hidden Markov Model", "FMRI", "new york", "Ludomania"]
    assert in_usual_case(typed, texts) == ["hidden Markov model", "fMRI", "New York", "Ludomania"]
