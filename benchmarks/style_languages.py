"""What the multilingual style has that the English ones lack: its documents, languages and function words."""

import importlib

import pandas as pd
from style_data import read_split, without_test_documents
from style_training import Recipe

from kpgen.styles.any_encoder import pretrained
from kpgen.styles.encoder import MULTILINGUAL_ENCODER
from kpgen.styles.style import Description
from kpgen.text.tokens import tokenise

# It has no probes, so their loss counts for nothing.
RECIPE = Recipe(
    MULTILINGUAL_ENCODER, layers=6, rank=32, steps=2000, rate=3e-3, masked=0.05, balance=1, words=0
)
# Those that the encoder was trained on.
LANGUAGES = """
    ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr ms nl no pl
    pt ro ru sk sl sq sr sv th tr uk ur vi zh
"""
FOREIGN = ("fr-theses", "fr-termith", "de-dhd", "zh-csl")
ENGLISH = {"acm-cr": 1800, "elife": 800, "neuroscience": 500, "krapivin-rest": 800}  # documents
MOST_HELD_OUT = 120
# spaCy's longer stop words are often nouns, and so are many of its Chinese and Japanese ones.
LONGEST_FUNCTION_WORD = 3
UNSPACED = {
    "zh": "的 了 和 与 及 或 在 是 对 为 其 该 并 等 将 被 把 从 以 而 也 以及 及其 通过 进行 本文",
    "ja": "の は が を に へ と で や も から まで より など および における において による により"
    " について として する した して ある いる この その これ",
}
NOUNS = {
    "de": "tag not",
    "es": "dia uso fin red mal",
    "fr": "bas",
    "pt": "dia fim mal mes ano",
    "ru": "мир год",
}


def documents(corpus, left_out=""):
    """The sets that may ship, without the training documents of the language `left_out`."""
    tables = []
    for source in (*FOREIGN, *ENGLISH):
        for path in corpus.glob(f"{source}.*.jsonl*"):
            table = read_split(path)
            if table["split"].iloc[0] == "validation":
                tables.append(table.head(MOST_HELD_OUT if source in FOREIGN else MOST_HELD_OUT // 4))
            elif not source.startswith(f"{left_out}-"):
                tables.append(table if source in FOREIGN else table.head(ENGLISH[source]))
    docs = pd.concat(tables)
    docs = docs[docs["keyphrases"].map(len) > 0]
    return without_test_documents(docs).reset_index(drop=True).assign(classes="")


def description(recipe):
    words = {code: " ".join(sorted(function_words(code))) for code in LANGUAGES.split() if code != "en"}
    return Description(
        encoder=pretrained(recipe.encoder, recipe.layers),
        languages=tuple(LANGUAGES.split()),
        calibration=(1, 0),
        int8=True,
        function_words=words,
    )


def function_words(code):
    """The short ones of spaCy's stop words (MIT licence), as tokens."""
    if code in UNSPACED:
        return set(UNSPACED[code].split())
    try:
        listed = importlib.import_module(f"spacy.lang.{code.replace('no', 'nb')}.stop_words").STOP_WORDS
    except ImportError:
        return set()
    short = [word for word in listed if len(word.strip("'’")) <= LONGEST_FUNCTION_WORD]
    if code == "th":
        return set(short)
    tokens = {found[0] for found in map(tokenise, short) if len(found) == 1 and found[0].isalpha()}
    return tokens - set(NOUNS.get(code, "").split())
