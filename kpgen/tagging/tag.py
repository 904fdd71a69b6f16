"""Give documents their keyphrases, by any method, under the user's controls."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

import pandas as pd

from kpgen.corpus.documents import as_documents, readable
from kpgen.extraction.part_of_speech import check_lengths
from kpgen.tagging.controls import Controls
from kpgen.tagging.evidence import StoredSamples, generated
from kpgen.tagging.methods import NEED_BACKGROUND, aggregation_method, background_sample, choose_method
from kpgen.tagging.tagged import Tagged, as_table, located
from kpgen.text.language import NO_LANGUAGE, legible, unread_note

_FILE_NAME = re.compile(r"[ -~]{1,200}\.\w{2,5}")


def tag(
    docs: pd.DataFrame | str | Iterable[str],
    style: Any = None,
    samples: pd.DataFrame | str | Path | None = None,
    **options: Any,
) -> pd.DataFrame:
    """The predictions table of id, rank, phrase, present, score, selected and offsets.

    The `selected` rows are the keyphrases; the rest of the ranking is there to score @5 and @10.
    One string, or a `top`, gives the selected rows alone. docs/tagging.md describes every option.

    style: "reader", "author", the path of a fitted style, or what `kpgen.fit` returned.
    samples, model: a language model's samples, or the model to draw them from with the `generation` options.
        They are fused with the style, unless `method` names an aggregation.
    method: a ranker or an aggregation, in place of a style.
    top: this many phrases, where the method would otherwise choose how many.
    min_words, max_words, present_only: which phrases may be given.
    exclude: terms to leave out: a list, or the path of a file.
    vocabulary: the only terms allowed, unless `keep_unlisted`: a file, a list or `{term: [synonyms]}`.
    any_language: tag even text in a language that the method was not made for.
    background: the documents from which a ranker takes statistics; by default, `docs`.
    device: "auto", "cpu" or "cuda".
    """
    if isinstance(docs, str) and _FILE_NAME.fullmatch(docs) and Path(docs).is_file():
        raise ValueError(f"{docs} is a file, not a text. Use kpgen.load or kpgen.tag_files.")
    tagger, documents = Tagger(style, samples, **options), as_documents(docs)
    tagger.survey([documents])
    table = tagger(documents)
    if isinstance(docs, str):
        return table[table["selected"] | table["phrase"].isna()].reset_index(drop=True)
    return table


class Tagger:
    """The options of `tag`, checked and loaded once. A document's result owes nothing to its neighbours."""

    def __init__(
        self,
        style: Any = None,
        samples: pd.DataFrame | str | Path | None = None,
        *,
        method: str | None = None,
        model: str | Path | None = None,
        any_language: bool = False,
        background: pd.DataFrame | None = None,
        device: str = "auto",
        generation: Mapping[str, Any] | None = None,
        **controls: Any,
    ) -> None:
        if samples is not None and model is not None:
            raise ValueError("give samples or a model to draw them from, not both.")
        if generation and model is None:
            raise ValueError(f"only a language model takes {', '.join(generation)}. Name a model too.")
        self.controls = Controls(**controls)
        self.model, self._background = model, background
        self._generation = {"device": device, **(generation or {})}
        self._sampled = samples is not None or model is not None
        self.method = choose_method(method, style, self._sampled, self.controls.min_words, device)
        self.samples = None if samples is None else StoredSamples(samples)
        self._languages = () if any_language else self.method.languages
        self.name = self.method.name + (f" on {model or 'stored'} samples" if self._sampled else "")

    def survey(self, collection: Iterable[pd.DataFrame]) -> None:
        """Draw a background from all the chunks to come, if the method needs one and was given none."""
        if self.method.name in NEED_BACKGROUND and self._background is None:
            self._background = background_sample(collection)

    def __call__(self, docs: pd.DataFrame) -> pd.DataFrame:
        """The predictions table for a documents table."""
        results = list(located(docs, self.each(docs)))
        table = as_table(docs, results)
        unreadable = {
            id_: r.foreign for id_, r in zip(docs["id"].tolist(), results, strict=True) if r.unreadable
        }
        table.attrs.update(method=self.name, unreadable=unreadable)
        if unreadable:
            warnings.warn(
                f"{self.name} cannot read {len(unreadable):,} document(s), so they have no phrases. "
                f"attrs['unreadable'] has their ids. {unread_note(Counter(unreadable.values()))}",
                stacklevel=3,
            )
        return table

    def each(self, docs: pd.DataFrame) -> list[Tagged]:
        """The result for each row of a documents table, not yet `located`."""
        whole = readable(docs)
        texts = zip(whole["title"].tolist(), whole["abstract"].tolist(), strict=True)
        parts = [legible(*text, self._languages) for text in texts]
        legibles = whole.assign(title=[p.title for p in parts], abstract=[p.abstract for p in parts])
        results = [Tagged([], [], part.foreign, unreadable=bool(part.foreign)) for part in parts]

        own, voted = [], []
        for at, (title, abstract, foreign) in enumerate(parts):
            # In a fusion, the model alone speaks for a document that the style cannot read in full.
            if self._sampled and foreign not in ("", NO_LANGUAGE):
                voted.append(at)
            elif (title + abstract).strip():
                own.append(at)
        for method, table, rows in ((self.method, legibles, own), (aggregation_method(), whole, voted)):
            if rows:
                rankings = method.rank(table.iloc[rows], self._evidence(table.iloc[rows]))
                controlled = self.controls.applied(rankings, docs.iloc[rows], method)
                for at, tagged in zip(rows, controlled, strict=True):
                    results[at] = tagged._replace(foreign=parts[at].foreign) if rows is own else tagged
        return results

    def check(self, docs: pd.DataFrame) -> None:
        """Refuse at once the readable documents on which `each` would fail."""
        if self.samples is not None:
            self.samples.check(docs[(docs["title"] + docs["abstract"]).str.strip() != ""])
        if self.method.is_ranker:
            check_lengths(docs)

    @property
    def fingerprint(self) -> str:
        """Equal only for equal options, with files and styles taken by their content."""
        tables = self.samples and self.samples.table, self._background
        texts = [table.to_csv(index=False) if isinstance(table, pd.DataFrame) else table for table in tables]
        options = self.method.identity, self.controls.identity, self._languages, texts
        return sha256(ascii(options).encode()).hexdigest()

    def _evidence(self, docs: pd.DataFrame) -> pd.DataFrame | None:
        if self.model is not None:
            return generated(docs, self.model, self._generation)
        if self.samples is not None:
            return self.samples.of(docs)
        return self._background if self.method.is_ranker else None
