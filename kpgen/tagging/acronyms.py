"""The acronyms that a text defines, after Schwartz and Hearst (2003)."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from rapidfuzz.distance import Indel

from kpgen.styles.redundancy import MINOR, abbreviates, acronym_letters, american
from kpgen.text.spelling import singular
from kpgen.text.tokens import spans, tokenise

_BRACKETED = re.compile(r"[(\[]\s*([^()\[\],;]{2,100}?)\s*[)\],;]")
_CLAUSE_END = re.compile(r".*(?:[()\[\];:!?]|\.\s)", re.DOTALL)
_LONGEST_ACRONYM, _LONGEST_FORM = 12, 160  # characters
_RARE = 5  # times rarer than the usual form
_SKIPPED = MINOR | {"an", "/", "&", ",", "~"}
# Authors spell GPU out as `graphics processing unit` and as `graphical processor unit`.
_ENDING = re.compile(r"(?<=....)(?:ical|ic|al|ing|ed|[eo]r|on(?:al|ing)?|(?<=multi)ple|[aey])$")
_RECORDING = re.compile(r"(?<=...gra)(?:m|ph|phy|phic)$")  # ECG is both electrocardiogram and -graphy


def definitions(text: str) -> Iterator[tuple[str, str]]:
    """Each acronym with its long form, from `long form (LF)` or `LF (long form)`."""
    for bracket in _BRACKETED.finditer(text):
        inside, before = bracket[1], text[max(0, bracket.start() - _LONGEST_FORM) : bracket.start()]
        before = before.rstrip().removesuffix("~")  # a space in LaTeX
        if is_acronym(inside):
            acronym, form = inside, _long_form(inside, _CLAUSE_END.sub("", before, count=1))
        elif is_acronym(acronym := before.rpartition(" ")[2]):
            # `GPUs (general speed-ups were small)` is a remark, so every word must count.
            form = inside if _long_form(acronym, inside) == inside else ""
        else:
            continue
        if form:
            yield acronym, form


def is_acronym(word: str) -> bool:
    return len(word) <= _LONGEST_ACRONYM and word[:1].isalnum() and bool(acronym_letters(word))


def meaning(form: str) -> str:
    """What two long forms of one acronym share if they differ only in endings, hyphens and minor words."""
    return "".join(_roots(form))


def sole_meaning(forms: Sequence[str]) -> str | None:
    """The `meaning` of an acronym that texts define by these `forms`, or None if it has several."""
    counts = Counter(map(meaning, forms))
    usual = max(sorted(counts), key=counts.__getitem__)
    spelt_out = {form for form in forms if meaning(form) == usual}
    for form in set(forms) - spelt_out:
        if counts[meaning(form)] * _RARE > counts[usual] or not any(_is_slip(form, f) for f in spelt_out):
            return None
    return usual


def _is_slip(form: str, usual: str) -> bool:
    """Whether a form only lacks or adds a letter, an ending or words: `convolutional networks (CNN)`."""
    shorter, longer = sorted((meaning(form), meaning(usual)), key=len)
    fewer, more = sorted((set(_roots(own, last=_ENDING)) for own in (form, usual)), key=len)
    return longer.startswith(shorter) or fewer < more or Indel.distance(shorter, longer) == 1


@lru_cache(maxsize=10_000)
def _roots(form: str, last: re.Pattern[str] = _RECORDING) -> tuple[str, ...]:
    words = [american(singular(word)) for word in tokenise(form) if word not in _SKIPPED]
    # By default the last word's ending does count: a `decision maker` is not `decision making`.
    return *(_ENDING.sub("", word) for word in words[:-1]), *(last.sub("", word) for word in words[-1:])


def _long_form(acronym: str, before: str) -> str:
    """The last words of a clause: those with the acronym's initials, or else the fewest with its letters."""
    letters = acronym_letters(acronym)
    tokens = list(spans(before))[-2 * len(letters) - 2 :]
    fitting = []
    for at in reversed(range(len(tokens))):
        words = [word for word, _, _ in tokens[at:]]
        if words[0][0] != letters[0] or words[0] in _SKIPPED or letters in map(singular, words):
            continue
        form, major = before[tokens[at][1] : tokens[-1][2]], [word for word in words if word not in _SKIPPED]
        if letters in ("".join(word[0] for word in own) for own in (words, major)):
            return form
        if abbreviates(letters, "".join(words)) and len(major) <= len(letters) + 1:
            fitting.append(form)
    return fitting[0] if fitting else ""
