"""Which phrases are spellings of one term.

Stems go too far for that: they make `generative model` a `general model`, and `universe` a `university`.
Here only accents, hyphens, a regular plural and the capitals of a title make no difference. A rule that
misses leaves two spellings apart, which costs less than giving a record a word that it does not mean.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from kpgen.text.tokens import spans

_SINGULAR_IN_S = (
    "alias|atlas|bias|bonus|bus|campus|canvas|census|fetus|gas|lens|sinus|status|surplus|[a-z]*virus"
    "|news|species|does|has|his|its|this|was|yes"
)
_SINGULAR_IN_E = (
    "calorie|cookie|movie|prairie|selfie|zombie|[a-z]ie"
    "|avalanche|cache|niche|tranche|(?:back|head|tooth)?ache"
)
# The first pattern that fits a word gives its singular.
_PLURALS = [
    (re.compile(pattern), singular)
    for pattern, singular in (
        (rf"({_SINGULAR_IN_S})(?:es)?", r"\1"),
        (rf"({_SINGULAR_IN_E})s", r"\1"),
        (r"(.+)ies", r"\1y"),
        (r"(.+(?:ss|sh|ch|x|zz|..o))es", r"\1"),
        (r"(.+[^s])s", r"\1"),
    )
]
# These plurals have meanings of their own: `goods` are not `good`, nor is `economics` `economic`.
_OWN_MEANING = re.compile(
    "alps|arms|blues|commons|customs|futures|glasses|goods|humanities|mars|means|odds|premises|rights"
    "|securities|(?!(?:top|metr|clin|crit|fabr|rubr|heurist|characterist)ics)"
    "(?!.*(?:biot|dem|plast|psychot|ges|uret)ics).+ics"
)
# Any other capital and small letter is a symbol, such as Co or Mg.
_SHORT_WORDS = {"an", "as", "at", "be", "by", "de", "do", "in", "is", "it", "of", "on", "or", "to", "up"}
_LONGEST_ACRONYM = 4  # a longer word in capitals may come from a title that is set in them
_STOPS = set(".,;:!?。、")
_EITHER_CASE = ("Internet", "Web")
_PROSE = re.compile(r" [a-z]{4}.* [a-z]{4}", re.DOTALL)  # unlike a title with a capital for each noun
_WORD = re.compile(r"[\w-]+")
_AFTER_LOWER_CASE = re.compile(r"(?:^|\s)[a-z]+,?$|,$")
_BEFORE_LOWER_CASE = re.compile(r"$|[^\w\s]|\s+[^A-Z\s]")


class CasedToken(NamedTuple):
    key: str  # in the singular and in lower case
    letters: str  # in lower case
    acronym: str  # as written but in the singular, if its capitals are part of its meaning


def spelling_key(phrase: str) -> str:
    """What a term's spellings share. `PET` is not `pets`; to ignore such capitals, pass lower case."""
    tokens = cased_tokens(phrase)
    return " ".join([token.acronym or _word_key(tokens, at) for at, token in enumerate(tokens)])


def cased_tokens(phrase: str) -> list[CasedToken]:
    """A phrase's tokens, without the punctuation that ends it."""
    words = phrase.split()
    in_capitals = len(words) > 1 and phrase.isupper()
    tokens = list(chain.from_iterable([_tokens_of(word, in_capitals) for word in words]))
    while len(tokens) > 1 and tokens[-1].key in _STOPS:
        tokens.pop()
    return tokens


def is_mention(listed: Sequence[CasedToken], written: Sequence[CasedToken]) -> bool:
    """Whether a text that has the `written` tokens means the term that a user has `listed`.

    Lists are typed with less care for capitals than texts are: `dna` means `DNA`, though `pets` is not `PET`.
    """
    if len(listed) != len(written):
        return False
    for at, (ours, theirs) in enumerate(zip(listed, written, strict=True)):
        if ours.acronym and theirs.acronym:
            same = ours.acronym == theirs.acronym
        elif ours.acronym or theirs.acronym:
            # Beside other words, `dna` can only be `DNA`. Alone, `who` is not `WHO`.
            same = ours.letters == theirs.letters and (len(listed) > 1 or not ours.acronym)
        else:
            same = _word_key(listed, at) == _word_key(written, at)
        if not same:
            return False
    return True


def is_name(phrase: str, texts: Sequence[str]) -> bool:
    """Whether a document's `texts` show that a phrase's capital is its own, as that of `Turkey` is.

    They do if they have the capital in mid-sentence, outside a run of capitals, and never have the word
    without it.
    """
    for word in phrase.split():
        if not word[:1].isupper() or word in _EITHER_CASE or _tokens_of(word, False)[0].acronym:
            continue
        if any(_stands_out(word, text) for text in texts):
            return not is_common_word(word, texts)
    return False


def is_common_word(word: str, texts: Sequence[str]) -> bool:
    """Whether a document's `texts` have the word in lower case, in the singular or the plural."""
    key = singular(word.lower())
    return any(key in map(singular, _WORD.findall(text)) for text in texts if key[:-1] in text)


def _stands_out(word: str, text: str) -> bool:
    at = text.find(f" {word}")  # compiling a pattern for each word would take longer than the search
    while at >= 0:
        after = at + 1 + len(word)
        if _AFTER_LOWER_CASE.search(text, max(0, at - 30), at) and _BEFORE_LOWER_CASE.match(text, after):
            return bool(_PROSE.search(text))
        at = text.find(f" {word}", after)
    return False


def letters(text: str) -> str:
    """A text without the case, spacing and punctuation in which two exports of it differ."""
    return "".join(filter(str.isalnum, text.casefold()))


@lru_cache(maxsize=100_000)
def singular(token: str) -> str:
    """A token in lower case without the ending of a regular English plural."""
    if token.endswith("s"):
        for pattern, replacement in _PLURALS:
            if match := pattern.fullmatch(token):
                return match.expand(replacement)
    return token


def _word_key(tokens: Sequence[CasedToken], at: int) -> str:
    """A word's singular, unless the plural has its own meaning. At a phrase's end, the rest settles that."""
    key, letters, _ = tokens[at]
    if key != letters and not 0 < at == len(tokens) - 1 and _OWN_MEANING.fullmatch(letters):
        return letters
    return key


@lru_cache(maxsize=100_000)
def _tokens_of(word: str, in_capitals: bool) -> tuple[CasedToken, ...]:
    found = list(spans(word))
    tokens = []
    for token, start, end in found:
        bare = word[start:end].removesuffix("s") if end - start > 2 else word[start:end]
        if bare[1:] == bare[1:].lower():
            is_acronym = len(found) == 1 and end - start == 2 and bare.istitle() and token not in _SHORT_WORDS
        elif len(bare) <= _LONGEST_ACRONYM:
            is_acronym = True
        else:  # `GRADE` and `MINeral`, unlike `COVID-19` and `FinTech`, can be mistaken for words
            is_acronym = bare[:2].isupper() and not in_capitals and not any(map(str.isdigit, word))
        key = singular(token[:-1] if is_acronym and len(bare) < end - start else token)
        tokens.append(CasedToken(key, token, bare if is_acronym else ""))
    return tuple(tokens)
