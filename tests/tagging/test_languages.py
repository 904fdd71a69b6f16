"""The multilingual style takes the records that the English one cannot read. The texts are model-written."""

import pandas as pd
import pytest

import kpgen
from kpgen.styles import encoder
from kpgen.styles.ngrams import candidates_of, words_of
from kpgen.styles.style import load_style

RECORDS = {
    "en": (
        "Drought tolerance in barley",
        "Deep roots improve the drought tolerance of barley. We grew forty varieties in dry soil.",
        "drought tolerance",
    ),
    "fr": (
        "L'apprentissage automatique pour la traduction",
        "Nous présentons une méthode d'apprentissage automatique qui améliore la traduction des textes "
        "médicaux. L'apprentissage automatique réduit les erreurs, même avec peu de données.",
        "apprentissage automatique",
    ),
    "es": (
        "El cambio climático y la agricultura de montaña",
        "Analizamos los efectos del cambio climático sobre los cultivos de los Andes. Los agricultores "
        "perciben el cambio climático y adaptan sus siembras.",
        "cambio climático",
    ),
    "zh": (
        "基于神经网络的图像识别",
        "本文提出一种基于神经网络的图像识别方法。实验表明，神经网络提高了图像识别的准确率。",
        "神经网络",
    ),
}
DOCS = pd.DataFrame(
    [(code, title, abstract, [gold]) for code, (title, abstract, gold) in RECORDS.items()],
    columns=["id", "title", "abstract", "keyphrases"],
)


def lists(table):
    return table[table["selected"]].groupby("id")["phrase"].agg(list).to_dict()


def candidates(text):
    (language,) = load_style("multilingual").description.languages_of(
        DOCS.head(1).assign(title="", abstract=text)
    )
    words = words_of(text, 0, language)
    found = candidates_of(words)
    return {
        text[words.starts[first] : words.ends[last]]
        for first, last in zip(found.first, found.last, strict=True)
    }


def test_a_mixed_collection_needs_no_options():
    table = kpgen.tag(DOCS, top=3)
    assert not table.attrs["unreadable"] and table["offsets"].map(len).all()
    for code, phrases in lists(table).items():
        assert RECORDS[code][2] in map(str.lower, phrases)
    assert lists(table)["en"] == lists(kpgen.tag(DOCS.head(1), top=3))["en"]


def test_a_job_says_which_records_it_gave_to_the_multilingual_style(tmp_path):
    DOCS.drop(columns="keyphrases").to_csv(tmp_path / "in.csv", index=False)
    summary = kpgen.tag_files(tmp_path / "in.csv", tmp_path / "out.csv", progress=False)
    assert "multilingual style instead: French (1), Spanish (1), Chinese (1)" in str(summary)
    assert pd.read_csv(tmp_path / "out.csv")["keyphrases"].notna().all()


def test_english_records_never_load_its_encoder_and_a_job_goes_on_without_it(monkeypatch):
    load = encoder.loaded_encoder

    def offline(style, device):
        if style.name == "multilingual":
            raise OSError("no network")
        return load(style, device)

    monkeypatch.setattr(encoder, "loaded_encoder", offline)
    english = lists(kpgen.tag(DOCS.head(1)))
    with pytest.warns(UserWarning, match="cannot read 3"), pytest.warns(UserWarning, match="no network"):
        assert lists(kpgen.tag(DOCS)) == english


def test_no_records_own_keywords_inform_its_phrases():
    other = DOCS.assign(keyphrases=[["barley"], ["textes médicaux"], ["siembras"], ["准确率"]]).iloc[[1]]
    first, second = (kpgen.tag(docs, learn=True) for docs in (DOCS.iloc[[1]], other))
    assert first["phrase"].tolist() == second["phrase"].tolist()
    assert first["score"].tolist() == pytest.approx(second["score"].tolist())


def test_candidates_start_and_end_with_words():
    french = candidates(RECORDS["fr"][1])
    assert {"apprentissage automatique", "méthode d'apprentissage", "traduction des textes"} <= french
    assert not {"d'apprentissage", "L'apprentissage", "la traduction", "traduction des"} & french
    chinese = candidates(RECORDS["zh"][1])
    assert {"神经网络", "图像识别"} <= chinese and not {"经网络", "图像识", "网络的图像"} & chinese
    japanese = candidates("深層学習を用いた画像診断において、ニューラルネットワークの有効性を検証した。")
    assert {"深層学習", "ニューラルネットワーク"} <= japanese and not {
        "層学習",
        "ネットワーク",
        "学習を",
    } & japanese
