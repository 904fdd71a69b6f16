"""Paper B's tokens: spaCy's English rules with hyphenated compounds left whole.

The rules are restated here because importing spaCy takes seconds and loads torch, and scoring needs neither.
"""

import regex

_MARK = r"""[,:;!?¿¡()\[\]{}<>_\#*&'"“”`‘’´«»—–…。？！，、；：·]|\p{So}"""
_UNIT = r"[kcdmµn]?m[²³]?|ha|yd|in|ft|[kmµ]?g|t|lb|oz|m/s|km/h|kmh|mph|[kmgt]b|[%+$£€¥]"
_PREFIX = regex.compile(rf"\.{{2,}}|{_MARK}|[§%=$£€¥]|\+(?!\d)")
# Matched backwards from a word's end.
_SUFFIX = regex.compile(
    rf"""\.{{2,}}|['’]s|n['’]t|{_MARK}|(?<=\d)(?:{_UNIT})|(?<=\w\w|[\d%+\-)\]'"”’])\.""", regex.REVERSE
)
_INFIX = regex.compile(
    r"(\.{2,}|…|\p{So}|(?<=\d)[+\-*^](?=[\d-])|(?<=\p{L}),(?=\p{L})|(?<=[\p{L}\d])[:<>=/](?=\p{L}))"
)


def tokenise(word: str) -> list[str]:
    """The lower-case tokens of a word without spaces: `non-linear` is one, `10-20` and `and/or` are three."""
    word = word.lower()
    start, end = 0, len(word)
    before, after = [], []
    while suffix := _SUFFIX.match(word, start, end):
        after.append(suffix[0])
        end = suffix.start()
    while prefix := _PREFIX.match(word, start, end):
        before.append(prefix[0])
        start = prefix.end()
    return [*before, *filter(None, _INFIX.split(word[start:end])), *reversed(after)]
