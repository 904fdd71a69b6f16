"""Tokens as a reader sees them. Hyphens, quotes and possessives only part words; other marks are tokens."""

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


def spans(text: str) -> Iterator[tuple[str, int, int]]:
    """Each token, without case, accents or ligatures, and where it starts and ends in `text`."""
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
    return bool(regex.match(_UNSPACED, character))
