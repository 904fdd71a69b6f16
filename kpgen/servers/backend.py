"""Samples from whatever OPENAI_BASE_URL names: OpenAI, vLLM, llama.cpp or Ollama."""

import json
import math
import os
from collections.abc import Generator, Sequence

from kpgen.generation.backend import Decoding, Job, Sample, Usage
from kpgen.generation.prompts import Chat
from kpgen.servers.dialect import MOST_CHOICES
from kpgen.servers.requests import Requests
from kpgen.servers.server import base_url, public_address

CONCURRENCY, MOST_CONCURRENCY = 8, 512
BYTES_PER_TOKEN, TOKENS_PER_TURN = 4, 4  # the server's tokenizer is unknown


class OpenAIBackend:
    """A model behind the Chat Completions protocol."""

    def __init__(self, model: str) -> None:
        self.model, self._url = model, base_url()

    @property
    def identity(self) -> dict[str, str]:
        return {"backend": "openai", "address": public_address(self._url), "model": self.model}

    def render(self, chat: Chat) -> str:
        return json.dumps(chat.messages())

    def estimate(self, jobs: Sequence[Job], decoding: Decoding) -> Usage:
        """The cost on a server that honours `n`. One that does not is sent each prompt once a sample."""
        _refuse_beams(decoding)
        usage = Usage()
        for job in jobs:
            requests = math.ceil(len(job.numbers) / MOST_CHOICES)
            sizes = [len(turn["content"].encode(errors="replace")) for turn in job.chat.messages()]
            usage.requests += requests
            usage.prompt_tokens += requests * (sum(sizes) // BYTES_PER_TOKEN + len(sizes) * TOKENS_PER_TURN)
            usage.completion_tokens += len(job.numbers) * decoding.max_tokens
        return usage

    def draw(
        self, jobs: Sequence[Job], decoding: Decoding, usage: Usage
    ) -> Generator[tuple[Job, int, Sample]]:
        _refuse_beams(decoding)
        yield from Requests(self._url, self.model, decoding, usage, _concurrency()).draw(jobs)


def _refuse_beams(decoding: Decoding) -> None:
    if decoding.beams:
        raise ValueError("the Chat Completions protocol has no beam search. Use backend='local' for it.")


def _concurrency() -> int:
    value = os.environ.get("KPGEN_CONCURRENCY", "").strip() or str(CONCURRENCY)
    if not (value.isdecimal() and 1 <= int(value) <= MOST_CONCURRENCY):
        raise ValueError(f"KPGEN_CONCURRENCY must be a number from 1 to {MOST_CONCURRENCY}, not {value!r}.")
    return int(value)
