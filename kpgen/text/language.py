"""Which language a text is in, and which of it a method made for certain languages can read."""

from collections import Counter
from collections.abc import Collection, Iterable
from functools import cache, lru_cache
from typing import Any, NamedTuple

import regex

from kpgen.text.stemming import ENGLISH

NO_LANGUAGE = "zxx"  # ISO 639's code for what is not language at all
# How far, in log-likelihood, another language must lead. Short English titles stay below these, and
# scientific English is full of Latin. A text with no Latin letter needs less.
_LEAD, _LEAD_IN_ANOTHER_SCRIPT = 30, 12
_OWN_LEADS = {"la": 80, NO_LANGUAGE: 20}
# Amid foreign text, a sentence must lead clearly or have no telltale word: `Deep Learning in der Medizin`.
_CLEAR_LEAD, _TELLTALE_LEAD = 20, 4.5
_LEAD_WITHOUT_NAMES = 3
_FEW_WORDS, _LONGEST_NAME = 15, 6
_PROBE, _PROBE_EVERY = 200, 2000  # characters
_SMALLEST_SHARE = 0.05
# Scopus writes `English title [Original title]`.
_SENTENCE_END = regex.compile(r"(?<=[.!?;]\s)|(?<=[。！？\n])|(?= \[)")
# What stands between spaces and has a digit or a sign in it, or no two letters in a row.
_FORMULA = regex.compile(r"(?<!\S)(?:(?!\S*\p{L}[\p{L}\p{M}])\S+|(?=[!-~]*+(?!\S))\S*[\d\p{Sm}*/^_\\{}]\S*)")
# Capitalised words in the Latin script, and the particles between them.
_NAME = regex.compile(
    r"(?<!\p{L})(?=\p{Latin})\p{Lu}[\p{Latin}\p{M}'’-]*+"
    r"(?: (?:d['’]|(?:d[aeiou]s?|del|y|v[ao]n)(?: (?:l[aeo]s?|de[nr]))? )(?=\p{Lu}))?"
)
# English has one of these in about 45 characters, and a foreign text only where it quotes.
_ENGLISH_WORDS, _ENGLISH_EVERY = (" the ", " of ", " and ", " with ", " that "), 150
_LATIN_LETTER = regex.compile("[A-Za-z]")


class Legible(NamedTuple):
    """A document without its foreign sentences, and their language: "" if there were none."""

    title: str
    abstract: str
    foreign: str


def identify(text: str) -> str:
    """The ISO 639-1 code of a text's language, or "" if it has none."""
    scores = _scores(text[:_PROBE_EVERY]) if any(map(str.isalpha, text)) else {NO_LANGUAGE: 0.0}
    return next(iter(scores)).replace(NO_LANGUAGE, "")


def language_of(title: str, abstract: str = "") -> str:
    """The language in which a document is stemmed: English, unless another clearly leads."""
    text = f"{title} {abstract[:_PROBE_EVERY]}"
    if _ENGLISH_EVERY * sum(map(text.count, _ENGLISH_WORDS)) >= len(text):
        return ENGLISH
    return _identified(text)


@lru_cache(maxsize=2**12)
def _identified(text: str) -> str:
    language = _foreign(_scores(text), text, [ENGLISH]) if any(map(str.isalpha, text)) else ""
    return language.replace(NO_LANGUAGE, "") or ENGLISH


def main_languages(texts: Iterable[str]) -> tuple[str, ...]:
    """The languages of a collection, commonest first, without strays."""
    counts = Counter(filter(None, map(identify, texts)))
    return tuple(code for code, count in counts.most_common() if count >= _SMALLEST_SHARE * counts.total())


def legible(title: str, abstract: str, languages: Collection[str]) -> Legible:
    """What is left of a document for a reader of `languages`, or of any if there are none."""
    starts = [*range(0, len(abstract) - _PROBE, _PROBE_EVERY), max(0, len(abstract) - _PROBE)]
    probes = [*(abstract[start : start + _PROBE] for start in starts), *title.split(" [")]
    if not languages or not any(_is_foreign(probe, languages) for probe in probes if probe):
        return Legible(title, abstract, "")

    fields = [[(part, _scores(part)) for part in _SENTENCE_END.split(text)] for text in (title, abstract)]
    characters: Counter[str] = Counter()
    for part, scores in fields[0] + fields[1]:
        characters[_foreign(scores, part, languages)] += len(part)
    foreign = max(filter(None, characters), key=characters.__getitem__, default="")
    mostly_foreign = 2 * characters[""] < characters.total()

    def kept(part: str, scores: dict[str, float]) -> bool:
        if not mostly_foreign:
            return not _foreign(scores, part, languages)
        lead = _best(scores, languages) - scores[foreign]
        words = (_scores(f" {word} ") for word in part.split())
        telltales = (word[foreign] - _best(word, languages) > _TELLTALE_LEAD for word in words)
        return lead > _CLEAR_LEAD or (lead > 0 and not any(telltales))

    # A full stop in place of a sentence keeps its neighbours from joining into a phrase.
    title, abstract = ("".join(p if kept(p, scores) else ". " for p, scores in parts) for parts in fields)
    return Legible(title.strip(". "), abstract.strip(". "), foreign)


def unread_note(counts: Counter[str]) -> str:
    """A sentence that names the languages of unread documents, and the way out."""
    return (
        f"Found: {listed_languages(counts)}. The multilingual style reads fifty languages, and a model any."
    )


def listed_languages(counts: Counter[str]) -> str:
    return ", ".join(f"{language_name(code)} ({count:,})" for code, count in counts.most_common(5))


def language_name(code: str) -> str:
    from babel import Locale  # slow to import, and scoring has no need of it

    return "not language" if code == NO_LANGUAGE else Locale("en").languages.get(code, code)


def _is_foreign(text: str, languages: Collection[str]) -> bool:
    likeliest, _ = _identifier().classify(_words(text))  # quicker than ranking them all
    return likeliest not in languages and bool(_foreign(_scores(text), text, languages))


def _foreign(scores: dict[str, float], text: str, languages: Collection[str]) -> str:
    language, score = next(iter(scores.items()))
    lead = _OWN_LEADS.get(language, _LEAD)
    if not text.isascii() and not _LATIN_LETTER.search(text):
        lead = _LEAD_IN_ANOTHER_SCRIPT
    if score - _best(scores, languages) <= lead or _only_names_are_foreign(text, language, languages):
        return ""
    return language


def _only_names_are_foreign(text: str, language: str, languages: Collection[str]) -> bool:
    """In a few words a name outweighs the rest, as in `Gilles de la Tourette syndrome`. The rest decides."""
    words = len(text.split())
    if words > _FEW_WORDS or language == NO_LANGUAGE:
        return False
    rest = _NAME.sub("", text)
    if not any(map(str.isalpha, rest)):  # a name, or a title with a capital on every word
        return words <= _LONGEST_NAME
    scores = _scores(f" {rest} ")
    return scores[language] - _best(scores, languages) < _LEAD_WITHOUT_NAMES


def _best(scores: dict[str, float], languages: Collection[str]) -> float:
    return max(scores[language] for language in languages)


def _scores(text: str) -> dict[str, float]:
    """The log-likelihood of each language, best first."""
    ranking = _identifier().rank(_words(text))
    # Those with three letters are mostly dialects, which would split the vote for Chinese or English.
    return {code: score for code, score in ranking if len(code) == 2 or code == NO_LANGUAGE}


def _words(text: str) -> str:
    """Formulas count only where there is nothing else."""
    words = _FORMULA.sub("", text)
    return (words if any(map(str.isalpha, words)) else text).lower()


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)
