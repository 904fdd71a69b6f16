"""How a run's phrases were made, in sentences for a reader who has never used kpgen."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from kpgen.tagging.highlight import counted

if TYPE_CHECKING:
    from kpgen.tagging.controls import Controls
    from kpgen.tagging.tag import Tagger

_STYLES = {
    "author": "that has learned from other papers which few central terms authors tend to list",
    "reader": "that has learned from other papers which terms an indexer tends to list",
    "multilingual": "that has learned from papers in four languages which terms authors tend to list",
}
MERGING = (
    "Variants of a phrase are merged into one term: singular and plural, spellings, and an acronym with the "
    "long form that the texts give it."
)
_NAMED_EXCLUSIONS = 30


def describe(tagger: Tagger, controls: Controls, had_samples: bool) -> list[str]:
    return [*_method(tagger, had_samples), *_controls(controls)]


def with_own_keywords(description: list[str], kept: int, filled: int) -> list[str]:
    """The `description` of a run that only `filled` the records without keywords."""
    mixed = (
        f"The keywords that came with {counted(kept, 'record')} were kept. They are counted together with "
        f"the phrases that software chose for the other {filled:,} from their titles and abstracts, of which "
        "some will be wrong. Apart from the merging of terms, the following applies to those alone."
    )
    return [mixed, *description[1:]] if kept else description


def _method(tagger: Tagger, had_samples: bool) -> Iterator[str]:
    yield (
        "Software chose the phrases by reading each record's title and abstract. They are not the authors' "
        "own keywords, and some will be wrong."
    )
    method = tagger.chosen
    model = f"the language model {Path(tagger.model).name}" if tagger.model else "a language model"
    if method.style:
        taught = _STYLES.get(method.style.name, "fitted to records whose keywords were known")
        yield f"It used a small model {taught} (kpgen's “{method.style.name}” style)."
        if tagger.hands_over:
            yield "Any record in another language was given to a similar model that reads many."
        if had_samples:
            yield f"Several lists of phrases that {model} wrote for each record counted as further evidence."
    elif method.is_ranker:
        yield f"It ranked the noun phrases of each text by the method “{method.name}”, which uses no labels."
    else:
        yield f"It merged several lists of phrases that {model} wrote for each record, by {method.name}."
    if tagger.learned:
        yield (
            f"The model was first adapted to the keywords of {counted(tagger.learned, 'record')} of this "
            "collection. No record's own keywords informed its phrases."
        )
    if tagger.any_language:
        yield "Texts in any language were tagged, even where the method was not made for it."


def _controls(controls: Controls) -> Iterator[str]:
    if controls.thesaurus:
        yield (
            f"Phrases were merged or dropped as listed in the thesaurus {controls.vocabulary_name}".strip()
            + "."
        )
    elif controls.vocabulary_name is not None:
        others = "other phrases were kept" if controls.keep_unlisted else "nothing else was allowed"
        name = f"the vocabulary {controls.vocabulary_name}" if controls.vocabulary_name else "a vocabulary"
        yield f"Synonyms were replaced by the preferred terms of {name}, and {others}."
    if not controls.thesaurus and not controls.only_listed:
        yield MERGING
    if excluded := list(dict.fromkeys(controls.excluded)):
        more = f", and {len(excluded) - _NAMED_EXCLUSIONS:,} more" * (len(excluded) > _NAMED_EXCLUSIONS)
        yield f"These terms were left out on request: {'; '.join(excluded[:_NAMED_EXCLUSIONS])}{more}."
    if controls.top:
        yield f"A record has at most {counted(controls.top, 'phrase')}."
    if controls.min_words > 1 or controls.max_words:
        least = [f"at least {counted(controls.min_words, 'word')}"] * (controls.min_words > 1)
        most = [f"at most {counted(controls.max_words, 'word')}"] if controls.max_words else []
        yield f"A phrase has {' and '.join(least + most)}."
    if controls.present_only:
        yield "Only phrases that occur in a record's text were allowed."
    elif controls.absent:
        yield f"A record has up to {counted(controls.absent, 'guessed phrase')} that its text lacks."
