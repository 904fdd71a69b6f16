"""Samples from whatever OPENAI_BASE_URL names, and which weights its name for a model stands for."""

import json
import math
import os
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from kpgen.generation.backend import Decoding, Job, Sample, Usage
from kpgen.generation.prompts import Chat
from kpgen.generation.store import key
from kpgen.servers.client import Server, base_url, is_openai, public_address
from kpgen.servers.completions import MOST_CHOICES
from kpgen.servers.dispatch import Dispatcher

CONCURRENCY, MOST_CONCURRENCY = 8, 512
BYTES_PER_TOKEN, TOKENS_PER_TURN = 4, 4  # the server's tokenizer is unknown


class OpenAIBackend:
    """A model behind the Chat Completions protocol."""

    own_prompt = None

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
        yield from Dispatcher(self._url, self.model, decoding, usage, _concurrency()).draw(jobs)


class _Seen(BaseModel):
    weights: str = ""  # a hash of what the list of models says of them
    first_weights: str = ""  # those of the samples that were stored before any list was read
    served: set[str] = set()  # the answers' names for the model, each with its fingerprint


class ServedWeights:
    """What a server held under one name when it was last asked. Samples of other weights are out of date.

    It is kept beside the samples, so that a later call judges them alike without paying for an answer.
    """

    def __init__(self, model: str, folder: Path) -> None:
        self._model, self._url, self._file = model, base_url(), folder / "served.json"
        self._hosted, self._seen = is_openai(self._url), _Seen()
        self._listed, self._has_answered = "", False

    def look_up(self, will_draw: bool) -> bool:
        """Read the server's list of models, where that can help, and say whether the weights have changed."""
        if self._hosted or not (will_draw or self._seen.weights):
            return False
        with closing(Server(self._url)) as server:
            self._listed = _listed_weights(server.models(), self._model)
        seen = self._seen
        if self._listed in ("", seen.weights):
            return False
        seen.served = set() if seen.weights else seen.served
        seen.weights, seen.first_weights = self._listed, seen.first_weights or self._listed
        self._save()
        return True

    def note(self, sample: Sample) -> Sample:
        """Learn from a new sample, and mark it with the weights that drew it."""
        if sample.served:
            if sample.served not in self._seen.served:
                earlier = self._seen.served if self._has_answered else set()
                self._seen.served = earlier | {sample.served}
                self._save()
            self._has_answered = True
        return replace(sample, weights=self._seen.weights)

    def judge(self) -> Callable[[Sample], bool]:
        """A test of whether a stored sample is up to date, by the latest that any call has seen."""
        with suppress(OSError, ValueError):
            kept = _Seen.model_validate_json(self._file.read_bytes())
            if not self._has_answered and self._listed in ("", kept.weights):
                self._seen = kept
        return self._is_current

    def _is_current(self, sample: Sample) -> bool:
        seen = self._seen
        if seen.weights and (sample.weights or seen.first_weights) != seen.weights:
            return False
        if not (sample.served and seen.served) or sample.served in seen.served:
            return True
        # A large service answers from many machines at once, each with a fingerprint of its own.
        names = {served.partition(" ")[0] for served in seen.served}
        return (self._hosted or len(seen.served) > len(names)) and sample.served.partition(" ")[0] in names

    def _save(self) -> None:
        with suppress(OSError):  # a store that cannot be written can still be read
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._file.write_text(self._seen.model_dump_json(), encoding="utf-8")


def _listed_weights(models: list[dict[str, Any]], name: str) -> str:
    """A hash of the marks that change with the weights and not with a restart, or "" if there are none."""
    named = [model for model in models if model.get("id") in (name, f"{name}:latest")]
    if len(entries := named or models) != 1:  # llama.cpp's one model answers to any name
        return ""
    [entry] = entries
    if isinstance(meta := entry.get("meta"), dict) and meta.get("n_params"):  # llama.cpp
        return key(f"{meta['n_params']} {meta.get('size')}")
    if named and entry.get("root"):  # vLLM: the path or the name on the hub
        return key(str(entry["root"]))
    if named and entry.get("owned_by") == "library":  # Ollama: when the model was pulled or created
        return key(str(entry.get("created")))
    return ""


def _refuse_beams(decoding: Decoding) -> None:
    if decoding.beams:
        raise ValueError("the Chat Completions protocol has no beam search. Use backend='local' for it.")


def _concurrency() -> int:
    value = os.environ.get("KPGEN_CONCURRENCY", "").strip() or str(CONCURRENCY)
    if not (value.isdecimal() and 1 <= int(value) <= MOST_CONCURRENCY):
        raise ValueError(f"KPGEN_CONCURRENCY must be a number from 1 to {MOST_CONCURRENCY}, not {value!r}.")
    return int(value)
