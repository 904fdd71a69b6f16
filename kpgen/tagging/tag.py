"""Give documents their keyphrases, by any method, under the user's controls."""

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from hashlib import sha256
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from kpgen.corpus.documents import as_documents, readable
from kpgen.extraction.part_of_speech import check_lengths
from kpgen.styles import MULTILINGUAL
from kpgen.tagging.concepts import Concepts
from kpgen.tagging.controls import Controls
from kpgen.tagging.description import describe
from kpgen.tagging.evidence import StoredSamples, generated, without_phrases
from kpgen.tagging.methods import (
    Method,
    aggregation_method,
    background_sample,
    choose_method,
    is_available,
    keyworded_sample,
    style_method,
)
from kpgen.tagging.tagged import Phrase, Tagged, as_table, located, own_keywords_as_results
from kpgen.tagging.term_lists import Terms
from kpgen.tagging.thesaurus import check_thesaurus, write_thesaurus
from kpgen.text.language import NO_LANGUAGE, Legible, legible, unread_note

_CHUNK = 256
# The share of a record that the chosen style must read, which a translated title is not.
_LEAST_LEGIBLE = 0.25


@dataclass(eq=False, repr=False)
class Tagger:
    """The settings of `tag`, checked and loaded once. After `survey`, chunks may come in any order."""

    style: Any = None
    samples: pd.DataFrame | str | Path | None = None
    _: KW_ONLY
    method: str | None = None
    model: str | Path | None = None
    generation: Mapping[str, Any] | None = None
    learn: bool = False
    top: int | None = None
    absent: int | None = None
    min_words: int = 1
    max_words: int | None = None
    present_only: bool = False
    exclude: Terms = ()
    vocabulary: Terms | None = None
    keep_unlisted: bool = False
    label_language: str | None = None
    thesaurus: str | Path | None = None
    any_language: bool = False
    background: pd.DataFrame | None = None
    device: str = "auto"

    def __post_init__(self) -> None:
        if self.samples is not None and self.model is not None:
            raise ValueError("give samples or a model to draw them from, not both.")
        if self.generation and self.model is None:
            raise ValueError(f"only a language model takes {', '.join(self.generation)}. Name a model too.")
        if self.thesaurus is not None:
            check_thesaurus(self.thesaurus)
        self._controls = Controls(self)
        self._sampled = self.samples is not None or self.model is not None
        self.chosen = choose_method(self.method, self.style, self._sampled, self._controls, self.device)
        self._check_method()
        self.learned = 0  # the records whose keywords were learned
        self._stored = None if self.samples is None else StoredSamples(self.samples)
        self._languages = () if self.any_language else self.chosen.languages
        self._controls.read_terms(self, self._languages)
        self.uris = self._controls.uris  # of the vocabulary's terms
        self._multilingual: Method | None = None  # loaded for the first record that needs it
        self._unavailable = False
        self.exclude, self.vocabulary = (), None  # they are read, and an iterator could not go to a worker

    def _check_method(self) -> None:
        name, style = self.chosen.name, self.chosen.style
        if self.learn and style is None:
            raise ValueError(
                f"only a style can learn from keywords, and {name} is none. Leave out the method."
            )
        if self.absent and not self._sampled and not (style and style.ranker):
            raise ValueError(
                f"{name} proposes no absent phrase. Use the author or reader style, or a language model."
            )

    def name(self, had_samples: bool) -> str:
        """The method in words. A style is said to be fused only if some record `had_samples` with phrases."""
        name = self.chosen.name
        if had_samples or self.chosen.needs_samples:
            name += f" on {self.model or 'stored'} samples"
        return f"{name}, adapted to the records' keywords" if self.learned else name

    def description(self, had_samples: bool) -> list[str]:
        """The method and its options in plain sentences."""
        return describe(self, self._controls, had_samples)

    def survey(self, collection: Iterable[pd.DataFrame]) -> None:
        """Take from all the chunks to come what the method needs first: their keywords, or a background."""
        if self.learn:
            self._learn_from(collection)
        if self.chosen.needs_background and self.background is None:
            self.background = background_sample(collection)

    def _learn_from(self, collection: Iterable[pd.DataFrame]) -> None:
        from kpgen.styles.learning import MOST_RECORDS, learn

        # The style knows a record again by its text, so it must learn the very text that it will be given.
        whole = keyworded_sample(collection, MOST_RECORDS)
        if whole.empty:
            raise ValueError(
                "no record has keywords to learn from. Name their column with --gold, or with gold= in "
                "kpgen.load or kpgen.tag_files. Phrases that kpgen wrote do not count."
            )
        legibles, parts = self._legible(whole)
        if self._controls.only_listed:
            # An adapted style would pass a record's keywords to the regression that scores that record.
            self.learned = self._controls.learn(legibles.assign(as_is=True), self.chosen).records
            return

        def taught(method: Method, docs: pd.DataFrame) -> Method:
            style = learn(docs.assign(as_is=True), method.style)
            self.learned += len(style.neighbours.memories) if style.neighbours else 0
            return style_method(style, self._controls, self.device)

        foreign = self._for_multilingual(whole, parts)
        if self._multilingual and foreign:
            self._multilingual = taught(self._multilingual, whole.iloc[foreign])
        rest = legibles.iloc[sorted(set(range(len(whole))) - set(foreign))]
        if not foreign or (rest["title"] + rest["abstract"]).str.strip().any():
            self.chosen = taught(self.chosen, rest)

    @property
    def hands_over(self) -> bool:
        """Whether records in other languages go to the multilingual style.

        A model reads them itself, and a vocabulary's labels are in the chosen style's language.
        """
        if self._sampled or self._controls.only_listed or self._unavailable or self.any_language:
            return False
        return self.chosen.style is not None and self.chosen.style.name != MULTILINGUAL

    def _for_multilingual(self, whole: pd.DataFrame, parts: Sequence[Legible]) -> list[int]:
        """The rows that the multilingual style takes over, since the chosen one can read little of them."""
        if not self.hands_over:
            return []
        sizes = (whole["title"].str.len() + whole["abstract"].str.len()).tolist()
        rows = [
            at
            for at, (title, abstract, foreign) in enumerate(parts)
            if foreign and len(title + abstract) < _LEAST_LEGIBLE * sizes[at]
        ]
        if not rows:
            return []
        method = self._multilingual or style_method(MULTILINGUAL, self._controls, self.device)
        rows = [at for at in rows if parts[at].foreign in method.languages]
        if rows and not self._multilingual:
            self._unavailable = not is_available(method, self.device)
            self._multilingual = method
        return [] if self._unavailable else rows

    def _legible(self, docs: pd.DataFrame) -> tuple[pd.DataFrame, list[Legible]]:
        """Readable documents without what is in another language, and each one's parts."""
        texts = zip(docs["title"].tolist(), docs["abstract"].tolist(), strict=True)
        parts = [legible(*text, self._languages) for text in texts]
        return docs.assign(title=[p.title for p in parts], abstract=[p.abstract for p in parts]), parts

    def results(self, docs: pd.DataFrame, progress: bool = False) -> list[Tagged]:
        # A model shows its own progress, and a ranker would take its statistics anew for each chunk.
        size = _CHUNK if self.chosen.style and not self._sampled else max(len(docs), 1)
        found: list[Tagged] = []
        shown = progress and len(docs) > size
        with tqdm(total=len(docs), desc="Tagging", unit=" records", delay=2, disable=not shown) as bar:
            for chunk in (docs.iloc[start : start + size] for start in range(0, len(docs), size)):
                found += located(chunk, self.each(chunk))
                bar.update(len(chunk))
        return found

    def kept(self, docs: pd.DataFrame) -> list[Tagged]:
        """The documents' own keywords, in place of results."""
        return list(map(self._controls.in_listed_terms, own_keywords_as_results(docs)))

    def concepts(self) -> Concepts:
        """What merges a collection's phrases, once they have been added to it."""
        return self._controls.concepts()

    def write_thesaurus(self, concepts: Concepts) -> None:
        """Write the merges, if a `thesaurus` was asked for. One that was given has the only ones."""
        if self.thesaurus is not None:
            given = self._controls.thesaurus
            write_thesaurus(self.thesaurus, given.merges.items() if given else concepts.changes())

    def table(self, docs: pd.DataFrame, results: Sequence[Tagged], only_cut: bool = False) -> pd.DataFrame:
        """The predictions table of a whole collection's results, with a warning of what was not read."""
        table, concepts = as_table(docs, results), self.concepts()
        concepts.add(docs, ([phrase.text for phrase in tagged.cut] for tagged in results))
        self.write_thesaurus(concepts)
        terms = dict(concepts.changes())
        table["term"] = table["phrase"].map(lambda phrase: terms.get(phrase, phrase))
        if self.uris:
            table["uri"] = table["phrase"].map(lambda term: self.uris.get(term, ""))
        unreadable = {
            id_: r.foreign for id_, r in zip(docs["id"].tolist(), results, strict=True) if r.unreadable
        }
        had_samples = any(tagged.had_samples for tagged in results)
        name = self.name(had_samples)
        table.attrs.update(method=name, description=self.description(had_samples), unreadable=unreadable)
        if empty := sum(tagged.had_samples is False for tagged in results):
            warnings.warn(
                f"The samples had no phrase for {empty:,} of {len(docs):,} documents.", stacklevel=3
            )
        if unreadable:
            warnings.warn(
                f"{name} cannot read {len(unreadable):,} document(s), so they have no phrases. "
                f"attrs['unreadable'] has their ids. {unread_note(Counter(unreadable.values()))}",
                stacklevel=3,
            )
        return table[table["selected"] | table["phrase"].isna()].reset_index(drop=True) if only_cut else table

    def each(self, docs: pd.DataFrame) -> list[Tagged]:
        """The result for each row of a documents table, not yet `located`."""
        whole = readable(docs)
        legibles, parts = self._legible(whole)
        results = [Tagged([], [], part.foreign, unreadable=bool(part.foreign)) for part in parts]

        own, voted, others = [], [], self._for_multilingual(whole, parts)
        for at in sorted(set(range(len(parts))) - set(others)):
            title, abstract, foreign = parts[at]
            # In a fusion, the model alone speaks for a document that the style cannot read in full.
            if self._sampled and foreign not in ("", NO_LANGUAGE):
                voted.append(at)
            elif (title + abstract).strip():
                own.append(at)
        shares = (
            (self.chosen, legibles, own),
            (aggregation_method(), whole, voted),
            (self._multilingual, whole, others),
        )
        for method, table, rows in shares:
            if method and rows:
                rankings, had_samples = self._ranked(method, table.iloc[rows])
                controlled = self._controls.applied(rankings, docs.iloc[rows], table.iloc[rows], method)
                for at, tagged, had in zip(rows, controlled, had_samples, strict=True):
                    foreign, language = (parts[at].foreign if rows is kind else "" for kind in (own, others))
                    results[at] = tagged._replace(foreign=foreign, had_samples=had, language=language)
        return results

    def check(self, docs: pd.DataFrame) -> None:
        """Refuse at once the readable documents on which `each` would fail."""
        if self._stored is not None:
            self._stored.check(docs[(docs["title"] + docs["abstract"]).str.strip() != ""])
        if self.chosen.is_ranker:
            check_lengths(docs)

    @property
    def fingerprint(self) -> str:
        """Equal only for equal options, with files and styles taken by their content."""
        tables = self._stored and self._stored.table, self.background
        texts = [table.to_csv(index=False) if isinstance(table, pd.DataFrame) else table for table in tables]
        learned = self._controls.indexer and self._controls.indexer.fingerprint
        options = self.chosen.identity, self._controls.identity, learned, self._languages, texts
        return sha256(ascii(options).encode()).hexdigest()

    def _ranked(self, method: Method, docs: pd.DataFrame) -> tuple[list[list[Phrase]], Sequence[bool | None]]:
        """Each document's ranking, and whether its samples had a phrase."""
        if self.model is not None:
            samples = generated(docs, self.model, {"device": self.device, **(self.generation or {})})
        elif self._stored is not None:
            samples = self._stored.of(docs)
        else:
            return method.rank(docs, self.background if method.is_ranker else None), [None] * len(docs)
        empty = without_phrases(samples, docs)
        if method.needs_samples or not empty.any():
            return method.rank(docs, samples), (~empty).tolist()
        # A fusion would take the model's silence for a vote against every phrase.
        alone = iter(method.rank(docs[empty], None))
        voted = samples[samples["id"].isin(docs["id"][~empty])]
        fused = iter([] if empty.all() else method.rank(docs[~empty], voted))
        return [next(alone if is_empty else fused) for is_empty in empty], (~empty).tolist()


SETTINGS = tuple(field.name for field in fields(Tagger))


def settings_among(values: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a function's arguments, a command's options or a study's parameters that a `Tagger` takes."""
    return {name: values[name] for name in SETTINGS if name in values}


def tag(
    docs: pd.DataFrame | str | Iterable[str],
    style: Any = None,
    samples: pd.DataFrame | str | Path | None = None,
    *,
    method: str | None = None,
    model: str | Path | None = None,
    generation: Mapping[str, Any] | None = None,
    learn: bool = False,
    top: int | None = None,
    absent: int | None = None,
    min_words: int = Tagger.min_words,
    max_words: int | None = None,
    present_only: bool = False,
    exclude: Terms = (),
    vocabulary: Terms | None = None,
    keep_unlisted: bool = False,
    label_language: str | None = None,
    thesaurus: str | Path | None = None,
    any_language: bool = False,
    background: pd.DataFrame | None = None,
    device: str = Tagger.device,
    progress: bool = True,
) -> pd.DataFrame:
    """The predictions table of id, rank, phrase, present, score, selected, offsets and term.

    The `selected` rows are the keyphrases; the rest of the ranking is there to score @5 and @10.
    One string, or a `top`, gives the selected rows alone. docs/tagging.md describes every option.
    A `phrase` is worded as in its own document, and its `term` as throughout the collection.

    style: "reader", "author", "multilingual", the path of a fitted style, or what `kpgen.fit` returned.
    samples, model: a language model's samples, or the model to draw them from with the `generation` options.
        They are fused with the style, unless `method` names an aggregation.
    method: a ranker or an aggregation, in place of a style.
    learn: first adapt the style to the documents' own `keyphrases`. None informs its own document's phrases.
    top: this many phrases, where the method would otherwise choose how many.
    absent: this many phrases that do not occur in the text. They count towards `top`.
    min_words, max_words, present_only: which phrases may be given.
    exclude: terms to leave out: a list, or the path of a file.
    vocabulary: the only terms allowed, unless `keep_unlisted`: a file, a list or `{term: [synonyms]}`.
        If it has URIs, the table has a column `uri`. With `learn`, terms that a text lacks are assigned too.
    label_language: the language of the terms, such as "de", where a vocabulary has several.
    thesaurus: a file to write the merged phrases to. Once edited, it is a `vocabulary` with `keep_unlisted`.
    any_language: tag even text in a language that the method was not made for.
    background: the documents from which a ranker takes statistics; by default, `docs`.
    device: "auto", "cpu" or "cuda".
    progress: show a bar on long work.
    """
    tagger, documents = Tagger(**settings_among(locals())), as_documents(docs)
    tagger.survey([documents])
    return tagger.table(documents, tagger.results(documents, progress), only_cut=isinstance(docs, str))
