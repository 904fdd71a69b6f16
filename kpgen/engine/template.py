"""A conversation as a model's own chat template and tokenizer spell it."""

import logging
import re
from datetime import datetime
from typing import Any

import numpy as np
from jinja2 import TemplateError

from kpgen.generation.prompts import Chat

log = logging.getLogger(__name__)

TODAY = datetime(2025, 1, 1)  # for templates that print the date, which would change the prompt daily
MAX_CHARACTERS_PER_TOKEN = 32  # a far longer document is cut before it is tokenised
_NOW = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")
_PROBE = "kpgen-probe"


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
        self.has_system = self._keeps_system()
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
        return text + chat.prefill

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
        turns = [{"role": "user", "content": "?"}, {"role": "assistant", "content": _PROBE}]
        after = self._encode(self._apply(turns, reply=False).partition(_PROBE)[2])
        markers = self.tokenizer.added_tokens_decoder
        closing = [token for token in after if token in markers and markers[token].content.strip()]
        return {*closing[:1], self.tokenizer.eos_token_id} - {None}

    def _keeps_system(self) -> bool:
        """Some templates refuse a system message, and some drop it silently."""
        try:
            return _PROBE in self._apply(
                [{"role": "system", "content": _PROBE}, {"role": "user", "content": "?"}]
            )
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
