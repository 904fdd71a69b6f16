"""Turn generated tokens into a reply, and decide where it ends."""

import math
from functools import cache

from kpgen.engine.template import Template
from kpgen.generation.backend import Decoding, Finish, Sample
from kpgen.generation.parser import join
from kpgen.generation.stopping import is_looping, list_closed

LOOP_CHECK = 16  # tokens between checks, for loops that hold no comma


class Replies:
    """The stopping rules of one run."""

    def __init__(self, template: Template, ends: frozenset[int], prefill: str, decoding: Decoding) -> None:
        self.ends, self.prefill, self.decoding = ends, prefill, decoding
        self._decode = template.decode
        self._piece = cache(lambda token: template.decode([token]))

    def ended(self, tokens: list[int], logprob: float, cut: bool = False) -> Sample | None:
        """The sample, if its last token ends it or it is `cut` there."""
        if math.isnan(logprob):
            raise ValueError("the model's output is not a number at this precision. Pass dtype='float32'.")
        finish = self._finish(tokens) or ("length" if cut else None)
        return Sample(self._text(tokens), logprob, len(tokens), finish) if finish else None

    def _finish(self, tokens: list[int]) -> Finish | None:
        piece = self._piece(tokens[-1])
        if tokens[-1] in self.ends or ("]" in piece and list_closed(self._text(tokens))):
            return "stop"
        due = "," in piece or len(tokens) % LOOP_CHECK == 0
        if self.decoding.stop_loops and due and is_looping(self._text(tokens)):
            return "loop"
        return "length" if len(tokens) >= self.decoding.max_tokens else None

    def _text(self, tokens: list[int]) -> str:
        return join(self.prefill, self._decode(tokens[:-1] if tokens[-1] in self.ends else tokens))
