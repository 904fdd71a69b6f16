"""The `local` back end."""

import logging
import math
from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from kpgen.engine import fallback, sampler
from kpgen.engine.checkpoint import Checkpoint, choose_dtype, load, packs
from kpgen.engine.cpu.quantising import weight_bits
from kpgen.engine.devices import choose_device
from kpgen.engine.hub import pinned
from kpgen.engine.replies import Replies
from kpgen.engine.search import BeamSearch, Sampling
from kpgen.generation.backend import Decoding, Job, Mode, Sample, Usage
from kpgen.generation.prompts import Chat

log = logging.getLogger(__name__)

MOST_SAMPLES = 50  # each attends to the tokens of all, so beyond this it is cheaper to read the prompt again


class LocalBackend:
    """A transformers model on this machine, from the hub or a folder."""

    def __init__(self, model: str | Path, revision: str | None, dtype: str, device: str, mode: Mode) -> None:
        self.device = choose_device(device)
        self.checkpoint = Checkpoint(*pinned(model, revision))
        self.dtype = choose_dtype(dtype, self.checkpoint, self.device)
        self.fast = mode == "fast"
        self.quantised = self.fast and packs(self.checkpoint, self.device, self.dtype)

    @property
    def identity(self) -> dict[str, str]:
        return {
            "backend": "local",
            "model": self.checkpoint.name,
            "revision": self.checkpoint.revision,
            "dtype": str(self.dtype).removeprefix("torch."),
            **({"mode": "fast"} if self.fast else {}),
            **({"weights": f"int{weight_bits()}"} if self.quantised else {}),
        }

    def render(self, chat: Chat) -> str:
        return self.checkpoint.template.render(chat)

    def estimate(self, jobs: Sequence[Job], decoding: Decoding) -> Usage:
        room = self.checkpoint.context - decoding.max_tokens
        prompts = sum(len(self.checkpoint.template.encode(job.chat, room)[0]) for job in jobs)
        return Usage(len(jobs), prompts, sum(len(job.numbers) for job in jobs) * decoding.max_tokens)

    def draw(
        self, jobs: Sequence[Job], decoding: Decoding, usage: Usage
    ) -> Generator[tuple[Job, int, Sample]]:
        template, room = self.checkpoint.template, self.checkpoint.context - decoding.max_tokens
        prompts = {job.key: template.encode(job.chat, room) for job in jobs}
        model, ends = load(self.checkpoint, self.device, self.dtype, self.quantised)
        replies = Replies(template, ends, jobs[0].chat.prefill, decoding)
        search = BeamSearch if decoding.beams else partial(Sampling, impatient=self.fast)
        longest = self.checkpoint.served_length - decoding.max_tokens
        work = [(prompts[job.key][0], job) for job in jobs]
        parts = [
            (prompt, part) for prompt, job in work for part in ([job] if decoding.beams else _parts(job))
        ]
        served = [part for part in parts if len(part[0]) <= longest]
        slow = [fallback.sample(model, *part, decoding, replies) for part in parts if len(part[0]) > longest]
        if unserved := sum(len(prompt) > longest for prompt, _ in work):
            log.warning(
                f"The sampler cannot serve {unserved} of {len(work)} documents exactly with "
                f"{self.checkpoint.name}, so they go through transformers' generate, which is slower."
            )
        usage.requests += len(work)
        usage.prompt_tokens += sum(len(prompt) for prompt, _ in work)
        drawn = chain(
            sampler.sample(model, served, partial(search, replies=replies), decoding.max_tokens), *slow
        )
        for job, number, sample in drawn:
            usage.completion_tokens += sample.tokens or 0
            yield job, number, replace(sample, shortened=prompts[job.key][1])


def _parts(job: Job) -> list[Job]:
    count = math.ceil(len(job.numbers) / MOST_SAMPLES)
    return [replace(job, numbers=job.numbers[start::count]) for start in range(count)]
