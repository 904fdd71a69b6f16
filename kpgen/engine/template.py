"""A conversation as a model's own chat template and tokenizer spell it, and where a reply ends."""

import logging
import math
import re
from datetime import datetime
from functools import cache
from typing import Any

import numpy as np
from jinja2 import TemplateError

from kpgen.generation.backend import Decoding, Finish, Sample
from kpgen.generation.parser import join
from kpgen.generation.prompts import Chat
from kpgen.generation.stopping import is_looping, list_closed

log = logging.getLogger(__name__)

TODAY = datetime(2025, 1, 1)  # for templates that print the date, which would change the prompt daily
MAX_CHARACTERS_PER_TOKEN = 32  # a far longer document is cut before it is tokenised
LOOP_CHECK = 16  # tokens between checks, for loops that hold no comma
_NOW = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")
_PROBE = "kpgen-probe"
_QUESTION = {"role": "user", "content": "?"}


class Template:
    def __init__(self, name: str, tokenizer: Any) -> None:
        if not tokenizer.chat_template:
            raise ValueError(f"{name} has no chat template. Choose an instruction-tuned model.")
        self.tokenizer = tokenizer
        self._source = _NOW.sub(lambda call: repr(TODAY.strftime(call[2])), tokenizer.get_chat_template())
        special = [token.content for token in tokenizer.added_tokens_decoder.values() if token.special]
        self._markers = re.compile("|".join(map(re.escape, special)) or "(?!)")
        self._anchor = tokenizer.encode("[", add_special_tokens=False)
        self._anchor_length = len(tokenizer.decode(self._anchor, skip_special_tokens=True))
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
        turns = [
            # A document that quotes a turn marker must not end its turn.
            {**turn, "content": self._markers.sub(lambda m: f"{m[0][0]} {m[0][1:]}", turn["content"])}
            for turn in chat.messages(self.has_system)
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
        while len(tokens := self._encode(self.render(chat.shortened(share)))) > room:
            fixed = len(self._encode(self.render(chat.shortened(0))))
            if fixed >= room:
                raise ValueError(
                    f"the prompt takes {fixed} tokens without its document, but beside max_tokens the "
                    f"model's context leaves {max(0, room)}. Lower max_tokens or use fewer examples."
                )
            share *= 0.99 * (room - fixed) / (len(tokens) - fixed)
        return np.array(tokens, np.int32), share < 1

    def decode(self, tokens: list[int]) -> str:
        # After an anchor, since SentencePiece drops the space that opens a text.
        text = self.tokenizer.decode(
            self._anchor + tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        return text[self._anchor_length :]

    def end_tokens(self) -> set[int]:
        """The tokenizer's end token and the one that closes a turn, which differ in Llama-3 and Phi-3."""
        after = self._encode(self._closing)
        markers = self.tokenizer.added_tokens_decoder
        closing = [token for token in after if token in markers and markers[token].content.strip()]
        return {*closing[:1], self.tokenizer.eos_token_id} - {None}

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
    """The stopping rules of one run."""

    def __init__(self, template: Template, ends: frozenset[int], prefill: str, decoding: Decoding) -> None:
        self.ends, self.prefill, self.decoding = ends, prefill, decoding
        self._decode = template.decode
        self._token_text = cache(lambda token: template.decode([token]))

    def ended(self, tokens: list[int], logprob: float, cut: bool = False) -> Sample | None:
        """The sample, if its last token ends it or it is `cut` there."""
        if math.isnan(logprob):
            raise ValueError("the model's output is not a number at this precision. Pass dtype='float32'.")
        finish = self._finish(tokens) or ("length" if cut else None)
        return Sample(self._text(tokens), logprob, len(tokens), finish) if finish else None

    def _finish(self, tokens: list[int]) -> Finish | None:
        last = self._token_text(tokens[-1])
        if tokens[-1] in self.ends or ("]" in last and list_closed(self._text(tokens))):
            return "stop"
        due = "," in last or len(tokens) % LOOP_CHECK == 0
        if self.decoding.stop_loops and due and is_looping(self._text(tokens)):
            return "loop"
        return "length" if len(tokens) >= self.decoding.max_tokens else None

    def _text(self, tokens: list[int]) -> str:
        return join(self.prefill, self._decode(tokens[:-1] if tokens[-1] in self.ends else tokens))
