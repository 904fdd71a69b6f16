"""A conversation as a model's tokenizer and chat template, if any, spell it, and where a reply ends."""

import logging
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache
from typing import Any

import numpy as np
from jinja2 import TemplateError

from kpgen.generation.backend import Decoding, Finish, Sample
from kpgen.generation.lists import SEPARATOR_TOKEN
from kpgen.generation.parser import join
from kpgen.generation.prompts import PLAIN, Chat
from kpgen.generation.stopping import is_looping, list_closed

log = logging.getLogger(__name__)

TODAY = datetime(2025, 1, 1)  # for templates that print the date, which would change the prompt daily
MAX_CHARACTERS_PER_TOKEN = 32  # a far longer document is cut before it is tokenised
LOOP_CHECK = 16  # tokens between checks, for loops that hold no comma
CUE = "\nKeyphrases:"  # after a plain prompt, or a causal model would go on with the abstract
_NOW = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")
_PROBE = "kpgen-probe"
_QUESTION = {"role": "user", "content": "?"}


class Template:
    def __init__(self, name: str, tokenizer: Any, causal: bool = True) -> None:
        self.tokenizer, self.causal = tokenizer, causal
        self.has_chat = causal and bool(tokenizer.chat_template)
        special = {i: token.content for i, token in tokenizer.added_tokens_decoder.items() if token.special}
        self._markers = re.compile("|".join(re.escape(s) for s in special.values() if len(s) > 1) or "(?!)")
        # A fine-tuned model may part its phrases with a special token, which the parser must see.
        self._hidden = {i for i, text in special.items() if text != ";" and not SEPARATOR_TOKEN.match(text)}
        self._hidden |= {tokenizer.eos_token_id}
        self._anchor = self._encode("[")
        self._anchor_length = len(self._decode(self._anchor))
        self._closing = ""
        if self.has_chat:
            self._probe(name)

    def _probe(self, name: str) -> None:
        """Learn how the chat template opens and closes a reply, and whether it has a system role."""
        source = self.tokenizer.get_chat_template()
        self._source = _NOW.sub(lambda call: repr(TODAY.strftime(call[2])), source)
        if not self._keeps([{"role": "user", "content": _PROBE}]):  # some for images want a list of parts
            raise ValueError(f"the chat template of {name} does not take plain text. Choose another model.")
        exchange = self._apply([_QUESTION, {"role": "assistant", "content": _PROBE}], reply=False)
        before, found, self._closing = exchange.partition(_PROBE)
        self._opening = self._reply_opening(before) if found else ""
        self.has_system = self._keeps([{"role": "system", "content": _PROBE}, _QUESTION])
        if not self.has_system:
            log.warning(
                "The chat template of %s has no system role, so that text opens the user's turn.", name
            )

    def render(self, chat: Chat) -> str:
        if self._is_bare(chat):
            return self._bare(chat)
        turns = [
            {**turn, "content": self._escape(turn["content"])} for turn in chat.messages(self.has_system)
        ]
        text = self._apply(turns)
        if text.rstrip().endswith("<think>"):  # this template always starts reasoning
            text += "\n</think>\n\n"
        # A space belongs to the token after it, so it is left to the model unless a prefill follows.
        opening = self._opening if chat.prefill[:1].strip() else self._opening.rstrip(" ")
        return text + opening + chat.prefill

    def encode(self, chat: Chat, room: int) -> tuple[np.ndarray, bool]:
        """The prompt's tokens, at most `room` of them, and whether the document was shortened for that."""
        characters = len(chat.title) + len(chat.abstract)
        share = min(1.0, room * MAX_CHARACTERS_PER_TOKEN / max(1, characters))
        while len(tokens := self._tokens(chat.shortened(share))) > room:
            fixed = len(self._tokens(chat.shortened(0)))
            if fixed >= room:
                raise ValueError(
                    f"the prompt takes {fixed} tokens without its document, but beside max_tokens the "
                    f"model's context leaves {max(0, room)}. Lower max_tokens or use fewer examples."
                )
            share *= 0.99 * (room - fixed) / (len(tokens) - fixed)
        return np.array(tokens, np.int32), share < 1

    def training_pair(self, chat: Chat, keyphrases: Sequence[str], room: int) -> tuple[list[int], list[int]]:
        """The tokens that `generate` gives the model for this document, and those that it should answer."""
        prompt, answer = self.encode(chat, room)[0].tolist(), self._escape(chat.answer(keyphrases))
        if not self.causal:
            return prompt, self.tokenizer(text_target=answer, verbose=False)["input_ids"]
        answer = answer.removeprefix(chat.prefill)
        if self._is_bare(chat):
            answer, ends = answer if chat.prefill else f" {answer}", []
        else:
            ends = self._turn_end()
        # After a line break, since SentencePiece puts a space before a text.
        start, whole = self._encode("\n"), self._encode(f"\n{answer}")
        target = whole[len(start) :] if whole[: len(start)] == start else self._encode(answer)
        return prompt, target + (ends or [self.tokenizer.eos_token_id])

    def decode(self, tokens: list[int]) -> str:
        # After an anchor, since SentencePiece drops the space that opens a text.
        return self._decode(self._anchor + tokens)[self._anchor_length :]

    def end_tokens(self) -> set[int]:
        """The tokenizer's end token and the one that closes a turn, which differ in Llama-3 and Phi-3."""
        return {*self._turn_end(), self.tokenizer.eos_token_id} - {None}

    def _turn_end(self) -> list[int]:
        after, markers = self._encode(self._closing), self.tokenizer.added_tokens_decoder
        return [token for token in after if token in markers and markers[token].content.strip()][:1]

    def _is_bare(self, chat: Chat) -> bool:
        return chat.plain or not self.has_chat

    def _bare(self, chat: Chat) -> str:
        """The turns as running text. The prompt's own special tokens count, as in `{title}<s>{abstract}`."""
        chat = replace(chat, title=self._escape(chat.title), abstract=self._escape(chat.abstract))
        cue = CUE if chat.user == PLAIN and (self.causal or chat.examples) else ""
        forms = {"system": ("", "\n\n"), "user": ("", cue), "assistant": (" ", "\n\n")}
        text = "".join(turn["content"].join(forms[turn["role"]]) for turn in chat.messages())
        return f"{text.rstrip(' ')} {chat.prefill}" if self.causal and chat.prefill else text

    def _tokens(self, chat: Chat) -> list[int]:
        bare = self._is_bare(chat)  # a chat template writes the opening token itself
        tokens = self.tokenizer.encode(self.render(chat), add_special_tokens=bare, verbose=False)
        is_closed = bare and self.causal and tokens[-1:] == [self.tokenizer.eos_token_id]
        return tokens[:-1] if is_closed else tokens

    def _escape(self, text: str) -> str:
        """A document that quotes a turn marker must not end its turn."""
        return self._markers.sub(lambda marker: f"{marker[0][0]} {marker[0][1:]}", text)

    def _decode(self, tokens: list[int]) -> str:
        shown = [token for token in tokens if token not in self._hidden]
        return self.tokenizer.decode(shown, skip_special_tokens=False, clean_up_tokenization_spaces=False)

    def _reply_opening(self, before: str) -> str:
        """What the template writes between its generation prompt and a reply, given all `before` one.

        Mistral's has a space there, and gpt-oss's the channel's name. An empty reasoning block is no
        opening: some templates write one into past turns for models that never produce it.
        """
        prompt = self._apply([_QUESTION])
        opening = before[len(prompt) :] if before.startswith(prompt) else ""
        return "" if "think>" in opening else opening

    def _keeps(self, turns: list[dict[str, str]]) -> bool:
        """Whether the probe reaches the prompt. A template may refuse a message, or drop it silently."""
        try:
            return _PROBE in self._apply(turns)
        except TemplateError:
            return False

    def _apply(self, turns: list[dict[str, str]], reply: bool = True) -> str:
        return self.tokenizer.apply_chat_template(
            turns,
            tokenize=False,
            add_generation_prompt=reply,
            enable_thinking=False,
            chat_template=self._source,
        )

    def _encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False, verbose=False)


class Replies:
    """The stopping rules of one run. A causal model's `plain` list also ends with its line."""

    def __init__(
        self, template: Template, ends: frozenset[int], prefill: str, decoding: Decoding, plain: bool = False
    ) -> None:
        self.ends, self.prefill, self.decoding = ends, prefill, decoding
        self.plain, self.one_line = plain, plain and template.causal
        self.template, self._decode = template, template.decode
        self._token_text = cache(lambda token: template.decode([token]))

    def ended(self, tokens: list[int], logprob: float, cut: bool = False) -> Sample | None:
        """The sample, if its last token ends it or it is `cut` there."""
        if math.isnan(logprob):
            raise ValueError("the model's output is not a number at this precision. Pass dtype='float32'.")
        finish = self._finish(tokens) or ("length" if cut else None)
        return Sample(self._text(tokens), logprob, len(tokens), finish) if finish else None

    def _finish(self, tokens: list[int]) -> Finish | None:
        last = self._token_text(tokens[-1])
        if tokens[-1] in self.ends or ("]" in last and not self.plain and list_closed(self._text(tokens))):
            return "stop"
        if self.one_line and "\n" in last and self._text(tokens).partition("\n")[0].strip():
            return "stop"
        due = "," in last or len(tokens) % LOOP_CHECK == 0
        if self.decoding.stop_loops and due and is_looping(self._text(tokens)):
            return "loop"
        return "length" if len(tokens) >= self.decoding.max_tokens else None

    def _text(self, tokens: list[int]) -> str:
        return join(self.prefill, self._decode(tokens[:-1] if tokens[-1] in self.ends else tokens))
