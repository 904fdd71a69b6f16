"""Two ways to part a text into tokens: a reader's, and paper B's.

To a reader, hyphens, quotes and possessives only part words, and other marks are tokens.
"""

import unicodedata
from collections.abc import Iterator

import regex

# One character for one, so that offsets hold.
_LOOKALIKES = (
    {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # full-width ASCII
    | dict.fromkeys(map(ord, "‘’‚‛ʼ`´′"), ord("'"))
    | dict.fromkeys(map(ord, "“”„‟«»‹›「」『』"), ord('"'))
    | dict.fromkeys(map(ord, "‐‑‒−_・\u200b"), ord("-"))
    | {ord("♯"): ord("#"), ord("∗"): ord("*")}
)
# Scripts in which a word can end without a space. Korean joins its particles to the noun.
_UNSPACED = r"[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
_TOKEN = regex.compile(
    rf"""
      (?<![\w'])'s(?![\w']) | (?<=[\w+\#.])'s(?!{_LETTER})  # a possessive, which tokenised text splits off
    | (?P<token>
        \.net(?!{_LETTER})                          # the one common name that opens with a stop
      | [a-z](?:\+(?!\+)|[\#*])(?![a-z0-9])         # B+, C#, A*
      | {_LETTER}(?:{_LETTER}|[\p{{M}}\p{{Cf}}]|(?<=\d)\.(?=\d))*+(?:\+\+)?  # a word, 802.11b, C++
      | -{{2,}} | (?<!\S)–(?!\S)                    # a dash between clauses, unlike that of Navier–Stokes
      | [^\s\-–'"\p{{Cc}}\p{{Cf}}][\p{{M}}\u1160-\u11ffﾞﾟ]*+  # a mark, or one character of an unspaced script
    )""",
    regex.VERBOSE | regex.IGNORECASE | regex.V1,
)
# In other scripts a mark makes another letter: й is not и, and が is not か.
_UNSEEN = regex.compile(r"(?<=[\p{Latin}\p{Greek}])\p{M}+|\p{Cf}")

# Paper B used spaCy's English rules. They are restated here because importing spaCy takes seconds and loads
# torch, and scoring needs neither.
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


def spans(text: str) -> Iterator[tuple[str, int, int]]:
    """Each token, without case, accents or ligatures, and where it starts and ends in `text`."""
    if text.isascii() and text.isalnum():  # as most words are
        yield text.lower(), 0, len(text)
        return
    for match in _TOKEN.finditer(text.translate(_LOOKALIKES)):
        if match["token"]:
            for token in _fold(match["token"]).split():
                yield token, match.start(), match.end()


def tokenise(text: str) -> list[str]:
    """The tokens of `text`."""
    if text.isascii() and text.isalnum():
        return [text.lower()]
    return [token for token, _, _ in spans(text)]


def _fold(token: str) -> str:
    if token.isascii():
        return token.lower()
    return _UNSEEN.sub("", unicodedata.normalize("NFKD", token).casefold())


def is_unspaced(character: str) -> bool:
    """Whether the character's script lets a word end without a space, which makes it a token of its own."""
    return not character.isascii() and bool(regex.match(_UNSPACED, character))


def tokenise_compounds(word: str) -> list[str]:
    """Paper B's tokens of a word without spaces: `non-linear` is one, `10-20` and `and/or` are three."""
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
