"""The two rules that end a sample early: its list has closed, or it is stuck."""

import re

from kpgen.generation.lists import BULLET, COMMAS, QUOTES, bracketed, opens_list
from kpgen.generation.parser import NO_PHRASE, after_reasoning

_SEPARATOR = re.compile(rf"[{QUOTES}][{COMMAS}]|[,;]\s|[，；、\n]|,(?=[^\W\d]{{2}})")
_DECORATION = re.compile(rf"^[\s\[]*+(?:{BULLET})?|[{QUOTES}]")
_DIGITS = re.compile(r"\d++")
_RECENT = 4000  # characters: more than the paper's 500 tokens
_STALE = 12  # phrases in a row with nothing new
_COUNTING = 40  # phrases in a row that differ only in a number: IL-1 to IL-38 is a real list
_LONGEST_FRAGMENT, _SHORTEST_RUN = 100, 64  # characters


def list_closed(reply: str) -> bool:
    """Whether a `]` outside quotes has closed the list that the reply opens with.

    A reply that opens with words may hold drafts or several labelled lists, so the model ends it itself.
    """
    answer = after_reasoning(reply).removeprefix("```json").removeprefix("```").lstrip()
    return answer.startswith("[") and opens_list(answer, 0) and bracketed(answer)[2]


def is_looping(reply: str) -> bool:
    """Whether a reply is stuck: repeating a phrase, a cycle of phrases or a fragment, or only counting."""
    recent = reply[-_RECENT:]
    for period in range(1, _LONGEST_FRAGMENT + 1):
        run = max(_SHORTEST_RUN, 5 * period)
        if run <= len(recent) and recent[-1] == recent[-1 - period] and recent.endswith(recent[-run:-period]):
            return True
    finished = _SEPARATOR.split(recent.lower())[:-1]
    phrases = [phrase for piece in finished if (phrase := _DECORATION.sub("", piece).strip())]
    most = _STALE if phrases and NO_PHRASE.match(phrases[-1]) else _COUNTING  # "keyphrase 12" is not one
    if len(phrases) >= most and len({_DIGITS.sub("", phrase) for phrase in phrases[-most:]}) == 1:
        return True
    # Healthy lists repeat themselves too, so a cycle must come round three more times with nothing new.
    for length in range(1, min(len(phrases), _STALE + 1)):
        if phrases[-length] not in phrases[:-length]:
            return False
        if length == _STALE or length > 3 * len(set(phrases[-length:])):
            return True
    return False
