"""Porter's stemmer (1980), with the departures of NLTK's default mode, which both papers used.

Importing NLTK takes longer than scoring a benchmark does. The tests hold this to NLTK's stems.
"""

_IRREGULAR = {"skies": "sky", "dying": "die", "lying": "lie", "tying": "tie"}
_IRREGULAR |= {f"{word}s": word for word in ("inning", "outing", "canning")}
_IRREGULAR |= {word: word for word in (*_IRREGULAR.values(), "news", "howe", "proceed", "exceed", "succeed")}


def _rules(text: str) -> dict[str, str]:
    return {old: new for old, _, new in (rule.partition(">") for rule in text.split())}


# Of the suffixes that a word ends in, only the first is tried.
_STEP_2 = _rules(
    "ational>ate tional>tion enci>ence anci>ance izer>ize bli>ble alli>al entli>ent eli>e ousli>ous "
    "ization>ize ation>ate ator>ate alism>al iveness>ive fulness>ful ousness>ous aliti>al iviti>ive "
    "biliti>ble fulli>ful"
)
_STEP_3 = _rules("icate>ic ative alize>al iciti>ic ical>ic ful ness")
_STEP_4 = _rules("al ance ence er ic able ible ant ement ment ent ou ism ate iti ous ive ize")


def porter(word: str) -> str:
    """The lower-case stem of a word."""
    is_short, word = len(word) <= 2, word.lower()
    if is_short or word in _IRREGULAR:
        return _IRREGULAR.get(word, word)
    word = _without_tense(_singular(word))
    if word.endswith("y") and len(word) > 2 and _shape(word)[-2] == "c":
        word = word[:-1] + "i"
    if word.endswith("alli") and _measure(word[:-4]):
        word = word[:-2]
    word = word[:-1] if word.endswith("logi") and _measure(word[:-3]) else _replace(word, _STEP_2, 1)
    word = _replace(word, _STEP_3, 1)
    word = _replace(word, {"ion": ""} if word.endswith(("sion", "tion")) else _STEP_4, 2)
    if word.endswith("e") and _measure(word[:-1]) > _ends_short(word[:-1]):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _measure(word[:-1]) > 1 else word


def _singular(word: str) -> str:
    if word.endswith(("sses", "ies")) and not (len(word) == 4 and word.endswith("ies")):
        return word[:-2]
    return word if word.endswith("ss") else word.removesuffix("s")


def _without_tense(word: str) -> str:
    if word.endswith("ied"):
        return word[:-1] if len(word) == 4 else word[:-2]
    if word.endswith("eed"):
        return word[:-1] if _measure(word[:-3]) else word
    rest = word.removesuffix("ed" if word.endswith("ed") else "ing")
    if rest == word or "v" not in _shape(rest):
        return word
    if rest.endswith(("at", "bl", "iz")):
        return rest + "e"
    if rest[-2:-1] == rest[-1] and _shape(rest)[-1] == "c":
        return rest if rest[-1] in "lsz" else rest[:-1]
    return rest + "e" if _measure(rest) == 1 and _ends_short(rest) else rest


def _replace(word: str, rules: dict[str, str], least_measure: int) -> str:
    for old, new in rules.items():
        if word.endswith(old):
            rest = word.removesuffix(old)
            return rest + new if _measure(rest) >= least_measure else word
    return word


def _shape(word: str) -> str:
    """`v` for each vowel and `c` for anything else. A y is a vowel after a consonant."""
    shape = ""
    for letter in word:
        shape += "v" if letter in "aeiou" or (letter == "y" and shape.endswith("c")) else "c"
    return shape


def _measure(word: str) -> int:
    return _shape(word).count("vc")


def _ends_short(word: str) -> bool:
    shape = _shape(word)
    return shape == "vc" or (shape.endswith("cvc") and word[-1] not in "wxy")
