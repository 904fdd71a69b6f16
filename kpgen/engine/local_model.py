"""The `local` back end: it sends each prompt to the sampler or the fallback, and recovers from low memory."""

import gc
import logging
import math
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from kpgen.engine import fallback, sampler
from kpgen.engine.checkpoint import Checkpoint, choose_dtype, load, packs, unload
from kpgen.engine.cpu.packing import weight_bits
from kpgen.engine.devices import CPU, choose_device, out_of_memory, release_memory
from kpgen.engine.hub import pinned
from kpgen.engine.sampler import Work, remaining
from kpgen.engine.search import BeamSearch, Drawn, Sampling
from kpgen.engine.template import Replies
from kpgen.generation.backend import Decoding, Job, Mode, Usage
from kpgen.generation.prompts import Chat

log = logging.getLogger(__name__)

MOST_SAMPLES = 50  # each attends to the tokens of all, so beyond this it is cheaper to read the prompt again
HALVINGS = 6  # of the batch, after which a document's samples are drawn one at a time

Done = set[tuple[str, int]]


class LocalBackend:
    """A transformers model on this machine, from the hub or a folder."""

    def __init__(self, model: str | Path, revision: str | None, dtype: str, device: str, mode: Mode) -> None:
        self.checkpoint = checkpoint = Checkpoint(*pinned(model, revision))
        self.device = choose_device(
            device, lambda gpu: checkpoint.weight_bytes(choose_dtype(dtype, checkpoint, gpu))
        )
        self.may_move = device == "auto" and self.device != CPU
        self.dtype = choose_dtype(dtype, checkpoint, self.device)
        self.fast = mode == "fast"
        self.quantised = self.fast and packs(checkpoint, self.device, self.dtype) and bool(weight_bits())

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

    @property
    def own_prompt(self) -> Chat | None:
        return self.checkpoint.own_prompt

    def render(self, chat: Chat) -> str:
        return self.checkpoint.template.render(chat)

    def estimate(self, jobs: Sequence[Job], decoding: Decoding) -> Usage:
        room = self.checkpoint.room(decoding.max_tokens)
        prompts = sum(len(self.checkpoint.template.encode(job.chat, room)[0]) for job in jobs)
        return Usage(len(jobs), prompts, sum(len(job.numbers) for job in jobs) * decoding.max_tokens)

    def draw(self, jobs: Sequence[Job], decoding: Decoding, usage: Usage) -> Generator[Drawn]:
        template, room = self.checkpoint.template, self.checkpoint.room(decoding.max_tokens)
        prompts = {job.key: template.encode(job.chat, room) for job in jobs}
        work = [(prompts[job.key][0], job) for job in jobs]
        usage.requests += len(work)
        usage.prompt_tokens += sum(len(prompt) for prompt, _ in work)
        for job, number, sample in self._anywhere(work, decoding):
            usage.completion_tokens += sample.tokens or 0
            yield job, number, replace(sample, shortened=prompts[job.key][1])

    def _anywhere(self, work: list[Work], decoding: Decoding) -> Iterator[Drawn]:
        """What a GPU has no room for goes to the CPU at the same precision, which the store was told."""
        done: Done = set()
        if (yield from _fits(self._on(self.device, work, decoding, done), done)):
            return
        unload()
        _collect(self.device)
        if self.may_move:
            log.warning(f"The GPU has too little free memory for {self.checkpoint.name}, so the CPU goes on.")
            if (yield from _fits(self._on(CPU, _left(work, done), decoding, done), done)):
                return
        raise OSError(
            f"{CPU if self.may_move else self.device} has too little free memory for {self.checkpoint.name}. "
            "Free some, or choose a smaller model, a lower max_tokens or another device."
        )

    def _on(self, device: torch.device, work: list[Work], decoding: Decoding, done: Done) -> Iterator[Drawn]:
        model, ends = load(self.checkpoint, device, self.dtype, self.quantised)
        chat = work[0][1].chat
        replies = Replies(self.checkpoint.template, ends, chat.prefill, decoding, chat.plain)
        search = partial(
            BeamSearch if decoding.beams else partial(Sampling, end_outliers=self.fast), replies=replies
        )
        longest = self.checkpoint.served_length(device) - decoding.max_tokens
        served, slow = [w for w in work if len(w[0]) <= longest], [w for w in work if len(w[0]) > longest]
        if device.type == "mps":
            log.warning("On mps, which is untested, documents go through transformers' generate.")
        elif slow and not self.checkpoint.config.is_encoder_decoder:
            log.warning(
                f"The sampler cannot serve {len(slow)} of {len(work)} documents exactly with "
                f"{self.checkpoint.name}, so they go through transformers' generate, which is slower."
            )

        def by_sampler(parts: list[Work], share: float) -> Iterator[Drawn]:
            return sampler.sample(model, parts, search, decoding.max_tokens, share)

        def by_fallback(parts: list[Work], _: float) -> Iterator[Drawn]:
            return fallback.sample(model, parts, replies)

        yield from _shrinking(by_sampler, served, decoding, device, done)
        yield from _shrinking(by_fallback, slow, decoding, device, done)


def _shrinking(
    run: Callable[[list[Work], float], Iterator[Drawn]],
    work: list[Work],
    decoding: Decoding,
    device: torch.device,
    done: Done,
) -> Iterator[Drawn]:
    """Run the work, and whenever memory runs out, run the rest in batches of half the size."""
    if not work:
        return
    for halvings in range(HALVINGS + 1):
        share = 0.5**halvings
        at_once = math.ceil(share * min(MOST_SAMPLES, max(len(job.numbers) for _, job in work)))
        rest = _left(work, done)
        if halvings:  # shortest first, so that a document that can never fit holds no other back
            rest.sort(key=lambda one: len(one[0]))
        if not decoding.beams:  # which are one search
            rest = [(prompt, part) for prompt, job in rest for part in _parts(job, at_once)]
        if not rest or (yield from _fits(run(rest, share), done)):
            return
        _collect(device)
        if not halvings:
            log.warning("The device ran out of memory, so the run goes on with smaller batches.")
    raise MemoryError


def _fits(drawn: Iterator[Drawn], done: Done) -> Generator[Drawn, None, bool]:
    """Pass the samples on, and return whether memory lasted to the end."""
    try:
        for job, number, sample in drawn:
            done.add((job.key, number))
            yield job, number, sample
    except (RuntimeError, MemoryError) as error:
        if not out_of_memory(error):
            raise
        return False
    return True


def _collect(device: torch.device) -> None:
    """Free what a failed attempt held, which its error kept alive until now."""
    gc.collect()
    release_memory(device)


def _left(work: list[Work], done: Done) -> list[Work]:
    return [(prompt, rest) for prompt, job in work if (rest := remaining(job, done)).numbers]


def _parts(job: Job, most: int) -> list[Job]:
    count = math.ceil(len(job.numbers) / most)
    return [replace(job, numbers=job.numbers[start::count]) for start in range(count)]
