"""From a model's reply to its phrases, and the two rules that end a sample early."""

import json
import re
from contextlib import suppress

from kpgen.generation.list_items import BULLET, COMMAS, DOUBLE, QUOTES, bracketed, opens_list, plain

_THINKING = re.compile(r"<(/?)(?:think|thinking|reasoning)>|\[(/?)THINK\]")
_END_TOKEN = re.compile(r"<\|(?:im_end|end|eot_id|endoftext|end_of_text)\|>|</s>|<end_of_turn>")
_QUOTED_LIST = re.compile(rf"(?:[\[{{]\s*+){{1,4}}+\(?[{QUOTES}]")
_BARE_LIST = re.compile(
    r"(?:^|(?<=:))[ \t*]{0,20}\[(?!\d++\])(?=[^\[\]]*+(?:\[[^\[\]]*+\][^\[\]]*+){0,9}\])", re.M
)
_FIRST_QUOTE_CLOSES = re.compile(rf'[^"\n]*+(?<![\[{{\s])"\s*+(?:[{COMMAS}]\s*+(?:"|\Z)|\])')
_FALSE_START = re.compile(rf'\[\s*+"?(?=[^{DOUBLE}\n]*+(?:\n|\Z|(?<=[\[{{])"\w|(?<=: )"\w))')
_SINGLE_QUOTED = re.compile(rf"\[\s*+(?:[{QUOTES}][^\n]*?['’]\s*+[,\]]|['‘`{{\[])")
_ANOTHER_LIST = re.compile(
    r"(?:[\W\d]|json|and)*+|.*\b(?:absent|present)\b[^.\n]{0,80}+\W*+(?:json\s*+)?|\W*+[\w ]{0,30}key ?\w++\W*+",
    re.IGNORECASE | re.DOTALL,
)
_NAME = r"key[ _-]?(?:phrase|word)"
_NO_PHRASE = re.compile(
    rf"[\W_]*+(?:(?:(?:present|absent) )?{_NAME}(?:[ _]?(?:\d++|n))|(?:present|absent) {_NAME}s?|phrase ?(?:\d++|n)"
    r"|etc|n/a|none)?[\W_]*+$|(?:I['’]m|I am) (?:sorry|unable|not able)|I (?:cannot|can['’]t|apologi[sz]e)|Sorry,",
    re.IGNORECASE,
)
_PREFIX = re.compile(
    rf"(?:(?:present |absent )?{_NAME}s?(?: ?\d++)?|present|absent): ++|\d\d?\. ", re.IGNORECASE
)
_SURROGATE = re.compile("[\ud800-\udfff]")


def parse(text: str, prefill: str = "", cut_off: bool = False) -> list[str]:
    """The phrases of a model's reply, in its order and wording, repeats included.

    `prefill` is what the model's turn was started with, if `text` lacks it. `cut_off` says that the reply
    was interrupted, so that an unquoted last phrase is unfinished. A refusal has no phrases.
    """
    if not isinstance(text, str):
        raise ValueError(f"parse needs the text of one reply, not {type(text).__name__}.")
    items = _items(join(prefill, text), cut_off)
    if len(items) == 1 and items[0].count(", ") > 1 and not _NO_PHRASE.match(items[0]):
        items = list(plain(items[0], cut_off=False)) or items  # the whole list inside one pair of quotes
    return [phrase for item in items if (phrase := _phrase(item))]


def join(prefill: str, text: str) -> str:
    """The whole reply, with the list opened once even if the model or the server opened it again."""
    start = text.lstrip()
    if not prefill or not start:
        return prefill + text
    if prefill.lstrip().startswith("[") and start[0] == "[":
        reopened = opens_list(start, 0) and not (prefill.endswith('"') and _FIRST_QUOTE_CLOSES.match(start))
        return text if reopened else prefill + text
    if start.startswith(prefill):
        return text
    if prefill.endswith('"') and start[0] in QUOTES and start[1:2].isalnum():
        return prefill[:-1] + start
    return prefill + text


def list_closed(reply: str) -> bool:
    """Whether a `]` outside quotes has closed the list that the reply opens with.

    A reply that opens with words may hold drafts or several labelled lists, so the model ends it itself.
    """
    answer = _answer(reply).removeprefix("```json").removeprefix("```").lstrip()
    return answer.startswith("[") and bracketed("[ " + answer[1:], 0)[2]


_SEPARATOR = re.compile(rf"[{QUOTES}][{COMMAS}]|[,;]\s|[，；、\n]|,(?=[^\W\d]{{2}})")
_DECORATION = re.compile(rf"^[\s\[]*+(?:{BULLET})?|[{QUOTES}]")
_DIGITS = re.compile(r"\d++")
_RECENT = 4000  # characters: more than the paper's 500 tokens
_STALE = 12  # phrases in a row with nothing new
_LONGEST_FRAGMENT, _SHORTEST_RUN = 100, 64  # characters


def is_looping(reply: str) -> bool:
    """Whether a reply is stuck: repeating a phrase, a cycle of phrases or a fragment, or only counting."""
    recent = reply[-_RECENT:]
    for period in range(1, _LONGEST_FRAGMENT + 1):
        run = max(_SHORTEST_RUN, 5 * period)
        if run <= len(recent) and recent[-1] == recent[-1 - period] and recent.endswith(recent[-run:-period]):
            return True
    finished = _SEPARATOR.split(recent.lower())[:-1]
    phrases = [phrase for piece in finished if (phrase := _DECORATION.sub("", piece).strip())]
    if len(phrases) >= _STALE and len({_DIGITS.sub("", phrase) for phrase in phrases[-_STALE:]}) == 1:
        return True
    # Healthy lists repeat themselves too, so a cycle must come round three more times with nothing new.
    for length in range(1, min(len(phrases), _STALE + 1)):
        if phrases[-length] not in phrases[:-length]:
            return False
        if length == _STALE or length > 3 * len(set(phrases[-length:])):
            return True
    return False


def _answer(reply: str) -> str:
    """What follows the model's reasoning, whose opening tag may have been in the chat template."""
    start, end = 0, len(reply)
    for tag in _THINKING.finditer(reply):
        start, end = (tag.end(), len(reply)) if "/" in tag[0] else (start, min(end, tag.start()))
    return (
        _END_TOKEN.split(reply[start:end], maxsplit=1)[0].replace("\r\n", "\n").lstrip("\ufeff").strip(" \t")
    )


def _items(reply: str, cut_off: bool) -> list[str]:
    if reply.startswith('["') and reply.endswith('"]'):
        with suppress(ValueError, RecursionError):
            items = json.loads(reply)
            if all(type(item) is str for item in items):
                return items
    answer = _answer(reply).lstrip()
    if _FIRST_QUOTE_CLOSES.match(answer):  # a prefill that the caller left out
        answer = '["' + answer
    elif answer.startswith(tuple(QUOTES)) and not answer.startswith("`"):
        answer = "[" + answer
    if (start := _FALSE_START.match(answer)) and not _SINGLE_QUOTED.match(answer):
        # The model ignored the prefill, and wrote its own opening, a plain list or a refusal.
        quoted, rest = start[0].endswith('"'), answer[start.end() :]
        if quoted and not any(mark in rest for mark in '\n]"') and rest.count(",") < 2:
            return []  # only an unfinished first phrase
        if "\n" not in start[0] and (quoted or not _BARE_LIST.match(answer) or _QUOTED_LIST.search(rest)):
            answer = rest
    return (
        _lists(answer, _QUOTED_LIST, cut_off)
        or _lists(answer, _BARE_LIST, cut_off)
        or ([] if _QUOTED_LIST.match(answer) else list(plain(answer, cut_off)))
    )


def _lists(answer: str, opening: re.Pattern[str], cut_off: bool) -> list[str]:
    """The items of the first list that has phrases, and of those that go on from it."""
    items: list[str] = []
    end = 0
    while start := opening.search(answer, end):
        if items and not _ANOTHER_LIST.fullmatch(answer[end : start.start()][-300:]):
            break
        found, end, _ = bracketed(answer, start.end() - len(start[0].lstrip(" \t*")), cut_off)
        items += filter(_phrase, found)
    return items


def _phrase(item: str) -> str:
    phrase = " ".join(item.split())
    if prefix := _PREFIX.match(phrase):
        phrase = phrase[prefix.end() :]
    if phrase.startswith("**") or phrase.endswith("**"):
        phrase = phrase.strip("* ")
    if _NO_PHRASE.match(phrase):
        return ""
    return phrase if phrase.isascii() else _SURROGATE.sub("\ufffd", phrase)  # half an escape cannot be saved
