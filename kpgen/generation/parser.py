"""From a model's reply to its phrases."""

import json
import re
from contextlib import suppress

from kpgen.generation.bracketed_lists import BULLET, COMMAS, DOUBLE, QUOTES, bracketed, opens_list
from kpgen.generation.plain_lists import NAME, REFUSAL, plain

_THINKING = re.compile(r"</(?:think|thinking|reasoning)>|\[/THINK\]")
_STILL_THINKING = re.compile(
    r"""(?:\["?)?\s*+(?:<(?:think|thinking|reasoning)>|\[THINK\])(?![^"\n]{0,40}+",)"""
)
_END_TOKEN = re.compile(r"<\|(?:im_end|end|eot_id|endoftext|end_of_text)\|>|</s>|<end_of_turn>")
_QUOTED_LIST = rf"(?:[\[{{]\s*+){{1,4}}+(?:\(|{BULLET})?[{QUOTES}](?!``)"
_BARE_LIST = (
    r"\[(?![\d, –-]++\])(?P<bare>(?:[^\[\]]++|\[[^\[\]\"']*+\])*+)\](?=[ \t.,*`]*+(?:[\n\[]|\Z)|\s++[A-Z])"
)
_LIST = re.compile(rf"{_QUOTED_LIST}|(?:^|(?<=[:\]]))[ \t*,]{{0,20}}+{_BARE_LIST}", re.MULTILINE)
_FIRST_QUOTE_CLOSES = re.compile(rf'[^"\n]++(?<![\[{{\s])"\s*+(?:[{COMMAS}]\s*+(?:"|\Z)|\])')
# An opening quote that nothing closes: its line ends, or another opening quote comes first.
_FALSE_QUOTE = re.compile(
    rf"""\["(?![^\n\[{{:"]*?['’]\s*+[,\]])"""
    rf"""(?=[^{DOUBLE}\n]*+(?:\n|\Z|(?:(?<=[\[{{‘'])|(?<=[:.=*-] )|(?<=\[ ))[{DOUBLE}]\w))"""
)
# What may stand between two lists of one answer: punctuation, or a label but no other words.
_ANOTHER_LIST = re.compile(
    rf"(?:[\W\d]|json|and)*+|(?:.*\b(?:absent|present)\b(?:[^.:\n]{{0,80}}+:|(?: {NAME}s)?)"
    rf"|[\W_]*+(?:(?:\w++ )?{NAME}s|abstractive|generated|implicit))\W*+(?:json\s*+)?",
    re.IGNORECASE | re.DOTALL,
)
NO_PHRASE = re.compile(
    rf"[\W_]*+(?:(?:(?:present|absent) )?(?:{NAME}s?|phrase)[ _#-]{{0,2}}(?:\d++|n|one|two|three)"
    rf"|(?:present|absent) {NAME}s?"
    rf"|etc|n/a|none)?[\W_]*+$|{REFUSAL}",
    re.IGNORECASE,
)
_PREFIX = re.compile(
    rf"(?:(?:present |absent )?{NAME}s?(?: ?\d++)?|present|absent|title|abstract): |\d\d?\. ", re.IGNORECASE
)
_INCHES = re.compile(r'\d"')
_KIND = re.compile(r" \((?:present|absent)\)$", re.IGNORECASE)
_SURROGATE = re.compile("[\ud800-\udfff]")


def parse(text: str, prefill: str = "", cut_off: bool = False) -> list[str]:
    """The phrases of a model's reply, in its order and wording, repeats included.

    `prefill` is what the model's turn was started with, if `text` lacks it. `cut_off` says that the reply
    was interrupted, so that an unquoted last phrase is unfinished. A refusal has no phrases.
    """
    if not isinstance(text, str):
        raise ValueError(f"parse needs the text of one reply, not {type(text).__name__}.")
    phrases = _phrases(join(prefill, text), cut_off)
    if len(phrases) == 1 and phrases[0].count(", ") > 2:  # the whole list inside one pair of quotes
        return _tidy(plain(phrases[0])) or phrases
    if phrases and phrases[-1].endswith(("n", "N")) and (stem := phrases[-1][:-1].rstrip()):
        # The format line in other words: "term 1", "term 2", ..., "term n"
        echo = {p for p in phrases if p.startswith(stem) and p[len(stem) :].lstrip().isdecimal()}
        if len(echo) > 1:
            return [phrase for phrase in phrases[:-1] if phrase not in echo]
    return phrases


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


def after_reasoning(reply: str) -> str:
    """What follows the model's reasoning, whose opening tag may have been in the chat template."""
    answer = _THINKING.split(reply.lstrip("\ufeff"))[-1]
    if _STILL_THINKING.match(answer):
        return ""
    return _END_TOKEN.split(answer, maxsplit=1)[0].replace("\r\n", "\n").lstrip()


def _phrases(reply: str, cut_off: bool) -> list[str]:
    if reply.startswith('["') and reply.endswith('"]') and "\\" not in reply:  # most replies
        with suppress(ValueError, RecursionError):
            items = json.loads(reply)
            if all(type(item) is str for item in items):
                return _tidy(items)
    answer, fewest = after_reasoning(reply), 1
    if "\n<think>" in answer:  # reasoning that began after a few words, and never ended
        return []
    # The caller may have left the prefill out, or the model may have ignored it.
    if _FIRST_QUOTE_CLOSES.match(answer) and not _LIST.match(answer):
        answer = '["' + answer.removeprefix("[" if opens_list(answer, 0) else "")
    elif answer.startswith(tuple(QUOTES)) and not answer.startswith("`"):
        answer = "[" + answer
    elif _FALSE_QUOTE.match(answer):
        answer = answer[2:]
        if not any(mark in answer for mark in '\n]:"'):
            fewest = 3 if cut_off else 2  # fewer may be one unfinished phrase, such as "rubber, synth
    elif answer.startswith("[") and opens_list(answer, 0) and not _LIST.match(answer):
        answer = answer[1:]
    phrases = _in_brackets(answer, cut_off)
    if not phrases and not _LIST.match(answer):
        phrases = _tidy(plain(answer, cut_off))
    return phrases if len(phrases) >= fewest else []


def _in_brackets(answer: str, cut_off: bool) -> list[str]:
    """The phrases of the first list that has any, and of the lists that go on from it."""
    phrases: list[str] = []
    end = 0
    while start := _LIST.search(answer, end):
        if phrases and not _ANOTHER_LIST.fullmatch(answer[end : start.start()][-300:]):
            break
        if start["bare"] is None:
            items, end, _ = bracketed(answer, start.start(), cut_off)
        else:
            items, end = plain(start["bare"]), start.end()
        phrases += _tidy(items)
    return phrases


def _tidy(items: list[str]) -> list[str]:
    """The items that are phrases, without padding, labels and bold marks."""
    phrases = []
    for item in items:
        phrase = " ".join(item.split()).strip(COMMAS + " ")  # "a," "b," as in American prose
        if prefix := _PREFIX.match(phrase):
            phrase = phrase[prefix.end() :]
        if phrase.endswith(")"):
            phrase = _KIND.sub("", phrase)
        if "**" in phrase:
            phrase = phrase.replace("**", "").strip()
        if phrase.count('"') == 1 and not _INCHES.search(phrase):
            phrase = phrase.replace('"', "").strip()
        if not (phrase.endswith(":") or NO_PHRASE.match(phrase)):
            # Half of an escaped pair could not be saved as UTF-8.
            phrases.append(phrase if phrase.isascii() else _SURROGATE.sub("\ufffd", phrase))
    return phrases
