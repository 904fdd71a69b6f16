"""Every method behind one face: a style, a ranker, or a model's samples with an aggregation."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from kpgen.aggregation import AGGREGATIONS, aggregate, dynamic_cut
from kpgen.corpus.documents import TAGGED_GOLD, flags, readable, subset
from kpgen.evaluation.joining import by_document, positions
from kpgen.names import check_name
from kpgen.styles import DEFAULT_STYLE, SHIPPED
from kpgen.styles.probabilities import expected_f1_cut
from kpgen.tagging.tagged import Phrase, distinct

if TYPE_CHECKING:
    from kpgen.styles.style import Style
    from kpgen.tagging.controls import Controls

BACKGROUND_CHARACTERS = 6_000_000  # about 5,000 abstracts


def background_sample(chunks: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """A collection's distinct texts, or a draw from them that owes nothing to their order or chunking."""
    sample = pd.DataFrame()
    for docs in chunks:
        texts = readable(docs)[["title", "abstract"]].assign(as_is=flags(docs, "as_is"))
        texts = texts.assign(lot=pd.util.hash_pandas_object(texts, index=False))
        sample = pd.concat([sample, texts]) if len(sample) else texts
        sample = sample.drop_duplicates("lot").sort_values("lot", ignore_index=True)
        sizes = sample["title"].str.len() + sample["abstract"].str.len()
        sample = sample[(sizes > 0) & (sizes.cumsum() - sizes < BACKGROUND_CHARACTERS)]
    return sample


def keyworded_sample(chunks: Iterable[pd.DataFrame], most: int) -> pd.DataFrame:
    """A collection's readable records that have keywords, or a draw of `most` that ignores its chunking."""
    parts, count = [], 0
    for docs in chunks:
        docs = docs.loc[[len(keywords) > 0 for keywords in docs["keyphrases"].tolist()]]
        if any(flags(docs, TAGGED_GOLD)):
            raise ValueError(
                "the column named by --gold or gold= holds phrases that kpgen wrote, and it never learns "
                "from those. If you have corrected them, give that column another name."
            )
        parts.append(docs[["id", "title", "abstract", "keyphrases"]].assign(as_is=flags(docs, "as_is")))
        if (count := count + len(docs)) > 2 * most:
            parts, count = [subset(pd.concat(parts), most)], most
    return readable(subset(pd.concat(parts), most))


DEFAULT_TOP = 10  # where there are no probabilities or samples to say how many phrases a document has


@dataclass(frozen=True)
class Method:
    name: str  # in words, for summaries
    identity: object  # all that shapes its results
    languages: tuple[str, ...]  # empty for a method that reads any
    # From readable documents, and the samples or the background that it draws on.
    rank: Callable[[pd.DataFrame, pd.DataFrame | None], list[list[Phrase]]]
    cut: Callable[[list[Phrase]], list[bool]]
    is_ranker: bool = False
    needs_background: bool = False
    needs_samples: bool = False
    style: Style | None = None


def choose_method(name: str | None, style: Any, sampled: bool, controls: Controls, device: str) -> Method:
    """The method that `tag`'s options ask for. `sampled`: there are samples, or a model to draw them."""
    if name is None and isinstance(style, str) and style.isalpha() and not Path(style).is_file():
        name, style = style, None  # any name will do in the style's place
    if name is None:
        return style_method(DEFAULT_STYLE if style is None else style, controls, device)
    if style is not None:
        raise ValueError(f"give a style or the method {name!r}, not both. A style is fused with any samples.")
    name = str(name).lower()
    if name in SHIPPED:
        return style_method(name, controls, device)
    if name in AGGREGATIONS:
        if not sampled:
            raise ValueError(f"{name!r} merges a language model's samples. Give a model, or its samples.")
        return aggregation_method(name)
    from kpgen.extraction.rankers import RANKERS  # slow to import, and a style has no need of it

    check_name("style or method", name, [*SHIPPED, *RANKERS, *AGGREGATIONS])
    if sampled:
        raise ValueError(
            f"{name!r} uses no language model. Leave out the method to fuse samples with a style."
        )
    return ranker_method(name, controls.min_words)


def style_method(source: Any, controls: Controls, device: str) -> Method:
    from kpgen.styles.style import load_style

    style = load_style(source)

    def ranked(docs: pd.DataFrame, samples: pd.DataFrame | None) -> list[list[Phrase]]:
        from kpgen.styles.ranking import rank
        from kpgen.styles.redundancy import DEPTH

        rankings = rank(
            docs.assign(as_is=True),  # they are cleaned already
            style,
            samples,
            allowed=controls.admits,
            depth=max(controls.top or 0, DEPTH),
            fragments=controls.only_listed,
            unlikely=bool(controls.absent),
            present_only=controls.present_only,
            device=device,
        )
        found = [list(map(Phrase, r.phrases, r.probabilities, r.present, strict=True)) for r in rankings]
        if not controls.top or controls.absent or controls.only_listed:
            return found
        # A list of fixed length is filled up from the text, since an unlikely absent phrase is only a guess.
        return [
            [p for p, selected in zip(own, cut(own), strict=True) if p.present or selected] for own in found
        ]

    def cut(ranking: list[Phrase]) -> list[bool]:
        return first(expected_f1_cut([p.score for p in ranking]), ranking)

    identity = style.fingerprint, device
    return Method(f"the {style.name} style", identity, tuple(style.languages), ranked, cut, style=style)


def is_available(method: Method, device: str) -> bool:
    """Whether a style's encoder can be had. One foreign record must not stop a job that runs offline."""
    from kpgen.styles.encoder import loaded_encoder

    assert method.style is not None
    try:
        loaded_encoder(method.style, device)
    except OSError as error:
        warnings.warn(f"Records in other languages are left unread: {error}", stacklevel=2)
        return False
    return True


def ranker_method(name: str, min_words: int) -> Method:
    from kpgen.extraction.extract import extract
    from kpgen.extraction.rankers import RANKERS

    def ranked(docs: pd.DataFrame, background: pd.DataFrame | None) -> list[list[Phrase]]:
        return _rankings(extract(docs, name, min_words=min_words, top=None, background=background), docs)

    cut, needs_background = partial(first, DEFAULT_TOP), RANKERS[name].needs_background
    return Method(name, name, ("en",), ranked, cut, is_ranker=True, needs_background=needs_background)


def aggregation_method(name: str = "frequency") -> Method:
    def ranked(docs: pd.DataFrame, samples: pd.DataFrame | None) -> list[list[Phrase]]:
        return _rankings(aggregate(samples, docs, name), docs)

    def cut(ranking: list[Phrase]) -> list[bool]:
        # Shares of the samples add up to the samples' mean length, counting only what the controls left.
        m_pre, m_abs = (sum(p.score for p in ranking if p.present == kind) for kind in (True, False))
        return dynamic_cut([p.present for p in ranking], int(m_pre + 0.5 + 1e-9), int(m_abs + 0.5 + 1e-9))

    return Method(AGGREGATIONS[name].label, name, (), ranked, cut, needs_samples=True)


def first(count: int, ranking: list[Phrase]) -> list[bool]:
    return [at < count for at in range(len(ranking))]


def _rankings(table: pd.DataFrame, docs: pd.DataFrame) -> list[list[Phrase]]:
    rows = positions(table, docs, "predictions")
    filled = table["phrase"].notna().to_numpy()
    columns = (
        by_document(table[name].to_numpy()[filled], rows[filled], len(docs))
        for name in ("phrase", "score", "present")
    )
    return [distinct(map(Phrase, *lists, strict=True)) for lists in zip(*columns, strict=True)]
