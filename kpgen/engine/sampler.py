"""The sampler: many documents a step, each prompt read once and their common opening once a run."""

import logging
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from transformers import PreTrainedModel

from kpgen.engine.cpu.lanes import Lanes
from kpgen.engine.pool import LOT, Buffer, Pool
from kpgen.engine.search import Drawn, Search
from kpgen.engine.step import Feed, step
from kpgen.generation.backend import Job

log = logging.getLogger(__name__)

ROWS = {"cpu": 512, "cuda": 2048}  # tokens a step that keep the matrix units busy
CHUNK = {"cpu": 64, "cuda": 256}  # prompt tokens a step; masked attention skips nothing
TYPICAL = 24.0  # slots set aside for a sample, until documents have shown what they need at their peak

# What saving a document a step is worth, in rows: its own keys and values, and its share of the weights.
OWN, WEIGHTS = 1.2, {"cpu": 32, "cuda": 256}

Work = tuple[np.ndarray, Job]  # a prompt's tokens, and the samples wanted of it
NewSearch = Callable[[np.ndarray, Job], Search]


class Document:
    """A prompt in flight: first read in chunks, then continued by its search."""

    def __init__(self, prompt: np.ndarray, search: Search, buffer: Buffer, chunk: int) -> None:
        self.prompt, self.search, self.buffer, self.chunk = prompt, search, buffer, chunk
        self.unread = prompt[buffer.borrowed :]

    @property
    def runs(self) -> list[list[int]]:
        """The next step's tokens: a chunk of the prompt, or each row's last token and its guess."""
        if len(self.unread):
            return [self.unread[: self.chunk].tolist()]
        return [row.tokens[-1:] + row.guess for row in self.search.rows]

    @property
    def load(self) -> int:
        return max(sum(map(len, self.runs)), self.search.width)

    def feed(self) -> Feed:
        runs = self.runs
        tokens = [token for run in runs for token in run]
        if len(self.unread):
            self.unread = self.unread[len(tokens) :]
            return Feed(tokens, self.buffer.read(len(tokens)), self.search, 0 if len(self.unread) else 1)
        parents = [row.parent for row in self.search.rows]
        return Feed(tokens, self.buffer.extend(parents, list(map(len, runs))), self.search, len(tokens))


@torch.inference_mode()
def sample(
    model: PreTrainedModel, work: Sequence[Work], search: NewSearch, max_tokens: int
) -> Iterator[Drawn]:
    """Run a search for each prompt, and yield its samples as they end."""
    done: set[tuple[str, int]] = set()

    def left(job: Job) -> Job:
        """For a document that starts again. Its samples then take the same random numbers as before."""
        return replace(job, numbers=tuple(number for number in job.numbers if (job.key, number) not in done))

    def start(prompt: np.ndarray, job: Job) -> Search:
        return search(prompt, left(job))

    share = 1.0
    while work := [(prompt, job) for prompt, job in work if left(job).numbers]:
        try:
            for job, number, ended in Batch(model, work, start, max_tokens, share).run():
                done.add((job.key, number))
                yield job, number, ended
            return
        except torch.OutOfMemoryError:
            if (share := share / 2) * ROWS[model.device.type] < 1:
                raise
            log.warning("The device ran out of memory, so the run goes on with batches of half the size.")


class Batch:
    """The documents in flight, oldest first, within `share` of the device's usual rows and memory."""

    def __init__(
        self, model: PreTrainedModel, work: Sequence[Work], search: NewSearch, max_tokens: int, share: float
    ) -> None:
        self.model, self.waiting, self.search = model, deque(work), search
        self.rows = int(share * ROWS[model.device.type])
        self.chunk = min(CHUNK[model.device.type], self.rows)
        most = sum(len(prompt) + len(job.numbers) * max_tokens + 3 * LOT for prompt, job in work)
        self.pool = Pool(model, most, share)
        self.opening = self._read_opening([prompt for prompt, _ in work])
        self.typical = min(TYPICAL, max_tokens)
        self.active: list[Document] = []

    def run(self) -> Iterator[Drawn]:
        weights = WEIGHTS[self.model.device.type]
        with Lanes(self.model.device) as lanes:
            while self.waiting or self.active:
                for document in self.active:
                    document.search.guess(OWN + weights / len(self.active))
                self._admit()
                self._make_way()
                feeds = [document.feed() for document in self.active]
                for ended in lanes.map(partial(step, self.model, self.pool), feeds, [f.cost for f in feeds]):
                    yield from ended
                self._retire()

    def _admit(self) -> None:
        """Fill the step, leaving a tenth of the pool for documents that need more than is typical."""
        load = sum(document.load for document in self.active)
        while self.waiting and load < self.rows:
            prompt, job = self.waiting[0]
            room = len(prompt) - len(self.opening) + int(self.typical * len(job.numbers))
            if self.active and room > len(self.pool.free) - self.pool.size / 10:
                break
            self.waiting.popleft()
            buffer = Buffer(self.pool, self.opening, room)
            self.active.append(Document(prompt, self.search(prompt, job), buffer, self.chunk))
            load += self.active[-1].load

    def _make_way(self) -> None:
        """If the pool cannot hold the step, the youngest documents go back to the queue."""
        needs = [d.load + LOT if d.load > len(d.buffer.spare) else 0 for d in self.active]
        while len(self.active) > 1 and sum(needs[: len(self.active)]) > len(self.pool.free):
            document = self.active.pop()
            document.buffer.release()
            self.waiting.appendleft((document.prompt, document.search.job))

    def _retire(self) -> None:
        for document in self.active:
            if not document.search.rows:
                document.buffer.release()
                used = (document.buffer.peak - len(document.prompt)) / len(document.search.job.numbers)
                self.typical += (used - self.typical) / 8
        self.active = [document for document in self.active if document.search.rows]

    def _read_opening(self, prompts: list[np.ndarray]) -> np.ndarray:
        """The slots of the tokens that all prompts start with, leaving each at least one of its own."""
        opening = prompts[0]
        for prompt in prompts:
            size = min(len(opening), len(prompt) - 1)
            differences = np.flatnonzero(opening[:size] != prompt[:size])
            opening = opening[: differences[0] if len(differences) else size]
        buffer = Buffer(self.pool, np.zeros(0, int), len(opening))
        for start in range(0, len(opening), self.chunk):
            tokens = opening[start : start + self.chunk].tolist()
            step(self.model, self.pool, [Feed(tokens, buffer.read(len(tokens)))])
        return buffer.slots
