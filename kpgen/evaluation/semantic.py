"""Semantic precision, recall and F1, as KPEval defines them (Wu, Yin and Chang 2024)."""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kpgen.corpus.documents import as_documents
from kpgen.evaluation.conventions import Convention, as_convention
from kpgen.evaluation.metrics import NO_GOLD, Scores
from kpgen.evaluation.predictions import Predictions
from kpgen.evaluation.resampling import harmonic, ratio
from kpgen.evaluation.statistics import describe
from kpgen.names import named
from kpgen.text.stemming import stem
from kpgen.text.tokens import tokenise

KPEVAL_ENCODER = "uclanlp/keyphrase-mpnet-v1"
Encoder = str | Path | Callable[[list[str]], Any]


class SemanticReport(Scores):
    """`semantic/p`, `semantic/r` and `semantic/f1` in percent, each the mean of the documents' own."""

    def __init__(self, docs: pd.DataFrame, rules: str, unlabelled: int, scores: np.ndarray) -> None:
        super().__init__(docs, rules, unlabelled)
        self._values = {
            "semantic/p": scores[:, 0],
            "semantic/r": scores[:, 1],
            "semantic/f1": harmonic(scores),
        }

    def keys(self) -> list[str]:
        return list(self._values)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame([list(self.to_dict().values())], index=["semantic"], columns=["P", "R", "F1"])

    def _terms(self, key: str) -> tuple[np.ndarray, np.ndarray]:
        values = named("score", str(key).lower(), self._values)
        return values, values


def evaluate_semantic(
    predictions: Predictions,
    docs: pd.DataFrame,
    encoder: Encoder = KPEVAL_ENCODER,
    convention: str | Convention = "standard",
    threshold: float = 0.0,
) -> SemanticReport:
    """Score the selected phrases, present and absent together, by their likeness to the gold.

    Precision is the mean, over predictions, of the best cosine with a gold phrase, and recall the converse.
    A cosine counts only above `threshold`. `encoder` is a sentence-transformers name, folder or model, or a
    function from phrases to vectors. The convention decides what is a repeat and what is an exact match.
    """
    docs, convention = as_documents(docs), as_convention(convention)
    if not 0 <= threshold < 1:
        raise ValueError(
            f"threshold is a cosine from 0 up to, but not including, 1. It is not {threshold!r}."
        )
    gold, given = describe(docs, None, convention), describe(docs, predictions, convention)
    if gold.empty:
        raise ValueError(NO_GOLD)
    if "sample" in getattr(predictions, "columns", ()):
        raise ValueError("these are samples, not predictions. Merge them with kpgen.aggregate first.")
    codes, phrases = pd.factorize(np.array([*_unstemmed(gold, docs), *given["phrase"]], dtype=object))
    vectors = unit_vectors(phrases.tolist(), encoder)
    gold_rows, given_rows = gold.groupby("id").indices, given.groupby("id").indices
    exact = given["match"].to_numpy()

    scores = np.zeros((len(docs), 2))
    for row, id_ in enumerate(docs["id"].tolist()):
        if id_ in gold_rows and id_ in given_rows:
            cosines = vectors[codes[len(gold) + given_rows[id_]]] @ vectors[codes[gold_rows[id_]]].T
            cosines = np.where(cosines > threshold, np.minimum(cosines, 1), 0)
            # In KPEval equal stems count as 1 for precision, and not for recall.
            scores[row] = np.where(exact[given_rows[id_]], 1, cosines.max(1)).mean(), cosines.max(0).mean()
    name = (
        encoder if isinstance(encoder, str | Path) else getattr(encoder, "__name__", type(encoder).__name__)
    )
    rules = f"convention:{convention.name}|encoder:{name}|threshold:{threshold:g}|avg:mean-f1"
    return SemanticReport(docs, rules, len(docs) - len(gold_rows), scores)


def _unstemmed(gold: pd.DataFrame, docs: pd.DataFrame) -> list[str]:
    """No encoder knows `queri`, so stemmed gold takes the collection's commonest word for each stem."""
    if "stemmed" not in docs or not docs["stemmed"].any():
        return gold["phrase"].tolist()
    words = Counter(word for text in docs["title"] + " " + docs["abstract"] for word in tokenise(text))
    word_of = {stem(word): word for word, _ in reversed(words.most_common())}
    is_stemmed = gold["id"].isin(docs["id"][docs["stemmed"]])
    return [
        " ".join(word_of.get(token, token) for token in tokenise(phrase)) if stemmed else phrase
        for phrase, stemmed in zip(gold["phrase"], is_stemmed, strict=True)
    ]


def unit_vectors(phrases: list[str], encoder: Encoder) -> np.ndarray:
    model = _load(str(encoder)) if isinstance(encoder, str | Path) else encoder
    vectors = np.asarray(getattr(model, "encode", model)(phrases), dtype=np.float32)
    if vectors.ndim != 2 or len(vectors) != len(phrases):
        raise ValueError(
            f"the encoder must give one vector a phrase, not {vectors.shape} for {len(phrases)}."
        )
    return ratio(vectors, np.linalg.norm(vectors, axis=1, keepdims=True))


@lru_cache(maxsize=1)
def _load(name: str) -> Any:
    from sentence_transformers import SentenceTransformer  # loads torch, which exact matching never needs

    from kpgen.engine.hub import without_loading_bar

    try:
        with without_loading_bar():
            return SentenceTransformer(name)
    except OSError as error:
        raise OSError(
            f"cannot load the encoder {name!r}. Give the name or folder of a sentence-transformers model, "
            f"such as 'sentence-transformers/all-MiniLM-L6-v2'. The cause: {error}"
        ) from error
