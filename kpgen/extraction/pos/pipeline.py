"""Load a spaCy pipeline, reduced to what the rankers need."""

import re
from functools import lru_cache
from typing import Any

DEFAULT_PIPELINE = "en_core_web_sm"
_UNUSED = ["parser", "senter", "ner", "lemmatizer", "trainable_lemmatizer", "entity_ruler", "textcat"]


@lru_cache(maxsize=2)
def load_pipeline(name: str) -> Any:
    """The pipeline of that name or folder: tags and sentences only, with compounds kept whole."""
    # Importing spaCy takes seconds, which only tagging should pay.
    import spacy
    from spacy.lang.char_classes import HYPHENS

    try:
        nlp: Any = spacy.load(name, exclude=_UNUSED)
    except OSError as error:
        raise OSError(
            f"the spaCy pipeline {name!r} is not installed. Get it with: python -m spacy download {name}"
        ) from error
    if infixes := getattr(nlp.tokenizer, "infix_finditer", None):
        # "non-linear" is one word in paper B. Dashes still part words.
        pattern = infixes.__self__.pattern.replace(f"(?:{HYPHENS})", "(?:-{2,3}|—+)")
        nlp.tokenizer.infix_finditer = re.compile(pattern).finditer
    if "attribute_ruler" in nlp.pipe_names:
        # Every rule is tried on every token, and over a quarter of them set only lemmas and morphology.
        ruler = nlp.get_pipe("attribute_ruler")
        rules = [rule for rule in ruler.patterns if not set(rule["attrs"]) <= {"LEMMA", "MORPH"}]
        ruler.clear()
        ruler.add_patterns(rules)
    if "sentencizer" not in nlp.pipe_names:
        nlp.add_pipe("sentencizer")
    return nlp
