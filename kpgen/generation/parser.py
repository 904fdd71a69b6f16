"""From a model's reply to its phrases."""

import json
import re
from contextlib import suppress

from kpgen.generation.lists import (
    BULLET,
    COMMAS,
    DOUBLE,
    NAME,
    QUOTES,
    REFUSAL,
    SEPARATOR_TOKEN,
    bracketed,
    opens_list,
    plain,
)

# Each family marks its reasoning in its own way. gpt-oss writes channels, whose names run into the text
# where special tokens were skipped: "analysisWe need ...assistantfinal[...]".
_THOUGHT = "(?:seed:)?(?:think|thinking|thought|reasoning)"
_THINKING = re.compile(
    rf"</{_THOUGHT}>|\[/THINK\]|◁/think▷|<channel\|>|<\|(?:END_THINKING|end_of_thought)\|>"
    r"|<\|channel\|>final[^\n\[{]{0,30}?<\|message\|>|assistantfinal"
)
_STILL_THINKING = re.compile(
    rf"""(?:\["?)?\s*+(?:<{_THOUGHT}>|\[THINK\]|◁think▷|<\|(?:START_THINKING|begin_of_thought)\|>"""
    r"""|(?:<\|start\|>assistant)?<\|channel\|?>)(?![^"\n]{0,40}+",)|analysis[A-Z][a-z]*+ """
)
_START_TOKEN = re.compile(r"\A\s*+(?:<answer>|<\|(?:START_RESPONSE|begin_of_solution)\|>)")
_END_TOKEN = re.compile(
    r"<\|(?:im_end|end|eot_id|endoftext|end_of_text|return|END_RESPONSE|end_of_solution)\|>"
    r"|</s>|<end_of_turn>|</answer>"
)
_ANSWER_NAME = r"(?!stop)\w*?(?:key|phrase|tag|term|topic|result|output|answer)\w*+"
_ANSWER_IN_CODE = re.compile(rf"""\b{_ANSWER_NAME} = (?=[\[{{]\s*+["'])""", re.IGNORECASE)
_STATEMENT = re.compile(
    r"^[ \t]*+(?:from [\w.]++ import |def \w++\(|for [\w, ]+? in .*:$|print\("
    rf"""|(?:const |let |var )?(?:\w++ = (?:[\w.]++\(|\[\w++ for )"""
    rf"""|(?!(?i:{_ANSWER_NAME}))\w++ = [\[{{("'])).*""",
    re.MULTILINE,
)
_FENCED = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
# Brackets that end an item, as in "deposit (taken from the text)" and "principal component analysis (PCA)".
_BRACKETS = re.compile(
    rf"""(?<![\w-])(?P<word>[\w-]++)[{QUOTES}*]{{0,2}}+"""
    rf"""(?P<brackets>[ ](?:\((?![{QUOTES}])(?P<round>[^()\n]{{1,300}}+)\)"""
    rf"""|\[(?P<square>[\w ]{{1,80}}+)\]))(?=[{QUOTES}*.]{{0,2}}+[ \t]*+(?:[{COMMAS}\]\r\n]|\Z))"""
)
_REMARK = re.compile(
    r"\b(?:new|existing|suggested|main|broader|related) (?:tag|keyword|keyphrase|term|topic|concept)s?\b"
    r"|\b(?:in|from) (?:the )?(?:text|title|abstract|document|examples?)\b"
    r"|^(?:new|existing|implied|inferred|mentioned|0\.\d++|(?:score|confidence|relevance):? [\d.%]++)$",
    re.IGNORECASE,
)
_CLAUSE = re.compile(
    r"(?=(?:\S++ ){3})(?:[A-Z]?[a-z]++,? )*?"
    r"(?i:the|an?|is|are|was|it|this|for|from|as|to|because|since) [a-z]"
)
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
    rf"|(?-i:[Ee]tc)|n/a|none)?[\W_]*+$",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(r"(?:\w++ )?(?:key ?)?(?:term|word|phrase|topic|concept|tag|item)|kp|kw", re.I)
_PREFIX = re.compile(
    rf"(?:(?:present |absent )?{NAME}s?(?: ?\d++)?|present|absent|title|abstract): |\d\d?\. ", re.IGNORECASE
)
_INCHES = re.compile(r'\d"')
_KIND = re.compile(r" \((?:present|absent)\)$", re.IGNORECASE)
_SHORT_PHRASE = 4  # words
_SURROGATE = re.compile("[\ud800-\udfff]")


def parse(text: str, prefill: str = "", cut_off: bool = False) -> list[str]:
    """The phrases of a model's reply, in its order and wording, repeats included.

    `prefill` is what the model's turn was started with, if `text` lacks it. `cut_off` says that the reply
    was interrupted, so that an unquoted last phrase is unfinished. A refusal has no phrases.
    """
    if not isinstance(text, str):
        raise ValueError(f"parse needs the text of one reply, not {type(text).__name__}.")
    phrases = _phrases(_without_remarks(join(prefill, text)), cut_off)
    if len(phrases) == 1 and phrases[0].count(", ") > 2:  # the whole list inside one pair of quotes
        return _tidy(plain(phrases[0])) or phrases
    if phrases and phrases[-1].endswith(("n", "N")) and (stem := phrases[-1][:-1].rstrip()):
        # The format line in other words: "term 1", "term 2", ..., "term n". But "C1", "C2", "CN" are names.
        echo = {p for p in phrases if p.startswith(stem) and p[len(stem) :].lstrip().isdecimal()}
        if len(echo) > 1 and (_PLACEHOLDER.fullmatch(stem) or "..." in text or "…" in text):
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
    answer = _START_TOKEN.sub("", answer)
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
    answer = _without_code(answer)
    phrases = _in_brackets(answer, cut_off)
    if not phrases and not _LIST.match(answer):
        phrases = _tidy(plain(answer, cut_off))
    return phrases if len(phrases) >= fewest else []


def _without_remarks(reply: str) -> str:
    """Without what the model says in brackets about a phrase. A qualifier or an acronym is part of it."""

    def kept(match: re.Match[str]) -> str:
        word, inside = match["word"], match["round"] or match["square"]
        spells_out = sum(map(str.isupper, word)) > 1 and word[0].lower() == inside[0].lower()
        is_remark = _REMARK.search(inside) or (match["round"] and _CLAUSE.match(inside) and not spells_out)
        return match[0].removesuffix(match["brackets"]) if is_remark else match[0]

    return _BRACKETS.sub(kept, reply) if " (" in reply or " [" in reply else reply


def _without_code(answer: str) -> str:
    """Without a program that the model wrote, whose own lists are not the answer unless it names one so."""
    statements = len(_STATEMENT.findall(answer))
    if not statements:
        return answer
    rest = _STATEMENT.sub("", _FENCED.sub(lambda code: "" if _STATEMENT.search(code[0]) else code[0], answer))
    if _LIST.search(rest):
        return rest
    if named := _ANSWER_IN_CODE.search(answer):
        return answer[named.end() :]
    return rest if statements > 1 or re.search(f"{NAME}s:", rest, re.IGNORECASE) else answer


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
    """The items that are phrases, without padding, labels, bold marks and separator tokens."""
    phrases = []
    if "<" in "".join(items):
        items = [part for item in items for part in SEPARATOR_TOKEN.split(item)]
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
    refusals = list(filter(REFUSAL.match, phrases))
    if 0 < len(refusals) < len(phrases):  # beside other phrases, "I can't breathe" is one too
        refusals = [r for r in refusals if len(r.split()) > _SHORT_PHRASE or r.endswith(".")]
    return [phrase for phrase in phrases if phrase not in refusals] if refusals else phrases
