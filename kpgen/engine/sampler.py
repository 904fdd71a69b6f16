"""The sampler: many documents a step, each prompt read once and their common prefix once a run."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

from kpgen.engine.attention import FETCH, Attention
from kpgen.engine.cpu.lanes import Lanes
from kpgen.engine.kv_cache import PAGE, KVCache, Segment, SlotTable
from kpgen.engine.search import Drawn, Search
from kpgen.generation.backend import Job

ROWS = {"cpu": 512, "cuda": 2048}  # tokens a step that keep the matrix units busy
CHUNK = {"cpu": 64, "cuda": 256}  # prompt tokens a step; masked attention skips nothing
TYPICAL = 24.0  # slots set aside for a sample, until documents have shown what they need at their peak
KEYS_PER_ROW = 1500  # on a CPU, attending to this many keys takes as long as a row's matrix products

# What saving a document a step is worth, in rows: its own keys and values, and its share of the weights.
OWN, WEIGHTS = 1.2, {"cpu": 32, "cuda": 256}

Work = tuple[np.ndarray, Job]  # a prompt's tokens, and the samples wanted of it
NewSearch = Callable[[np.ndarray, Job], Search]


class Feed(NamedTuple):
    """A document's tokens for this step. Its search wants to know what follows the last `wanted` of them."""

    tokens: list[int]
    segment: Segment
    search: Search | None = None
    wanted: int = 0

    @property
    def cost(self) -> float:
        return len(self.tokens) + (len(self.tokens) + FETCH) * len(self.segment.slots) / KEYS_PER_ROW


class Request:
    """A prompt in flight: first read in chunks, then continued by its search."""

    def __init__(self, prompt: np.ndarray, search: Search, table: SlotTable, chunk: int) -> None:
        self.prompt, self.search, self.table, self.chunk = prompt, search, table, chunk
        self.unread = prompt[table.borrowed :]

    @property
    def runs(self) -> list[list[int]]:
        """The next step's tokens: a chunk of the prompt, or each row's last token and its draft."""
        if len(self.unread):
            return [self.unread[: self.chunk].tolist()]
        return [row.tokens[-1:] + row.draft for row in self.search.rows]

    @property
    def load(self) -> int:
        return max(sum(map(len, self.runs)), self.search.width)

    def feed(self) -> Feed:
        runs = self.runs
        tokens = [token for run in runs for token in run]
        if len(self.unread):
            self.unread = self.unread[len(tokens) :]
            return Feed(tokens, self.table.read(len(tokens)), self.search, 0 if len(self.unread) else 1)
        parents = [row.parent for row in self.search.rows]
        return Feed(tokens, self.table.extend(parents, list(map(len, runs))), self.search, len(tokens))


@torch.inference_mode()
def sample(
    model: PreTrainedModel, work: Sequence[Work], search: NewSearch, max_tokens: int, share: float = 1.0
) -> Iterator[Drawn]:
    """Run a search for each prompt, and yield its samples as they end.

    It takes at most `share` of the device's usual rows and KV cache, and gives the cache back at the end.
    """
    most = sum(len(prompt) + len(job.numbers) * max_tokens + 3 * PAGE for prompt, job in work)
    with closing(KVCache(model, most, share)) as cache:
        yield from Scheduler(model, cache, work, search, max_tokens, share).run()


class Scheduler:
    """The documents that wait, and those in flight, oldest first."""

    def __init__(
        self,
        model: PreTrainedModel,
        cache: KVCache,
        work: Sequence[Work],
        search: NewSearch,
        max_tokens: int,
        share: float,
    ) -> None:
        self.model, self.cache, self.waiting, self.search = model, cache, deque(work), search
        self.done: set[tuple[str, int]] = set()
        self.rows = max(1, int(share * ROWS[model.device.type]))
        self.chunk = min(CHUNK[model.device.type], self.rows)
        self.prefix = self._read_prefix([prompt for prompt, _ in work])
        self.typical = min(TYPICAL, max_tokens)
        self.active: list[Request] = []

    def run(self) -> Iterator[Drawn]:
        weights = WEIGHTS[self.model.device.type]
        with Lanes(self.model.device) as lanes:
            while self.waiting or self.active:
                for document in self.active:
                    document.search.speculate(OWN + weights / len(self.active))
                self._admit()
                self._preempt()
                feeds = [document.feed() for document in self.active]
                for ended in lanes.map(partial(step, self.model, self.cache), feeds, [f.cost for f in feeds]):
                    self.done.update((job.key, number) for job, number, _ in ended)
                    yield from ended
                self._retire()

    def _admit(self) -> None:
        """Fill the step, leaving a tenth of the cache for documents that need more than is typical."""
        load = sum(document.load for document in self.active)
        while self.waiting and load < self.rows:
            prompt, job = self.waiting[0]
            room = len(prompt) - len(self.prefix) + int(self.typical * len(job.numbers))
            if self.active and room + PAGE > self.cache.room - max(self.cache.size, self.cache.limit) / 10:
                break
            self.waiting.popleft()
            table = SlotTable(self.cache, self.prefix, room)
            self.active.append(Request(prompt, self.search(prompt, job), table, self.chunk))
            load += self.active[-1].load

    def _preempt(self) -> None:
        """If the cache cannot hold the step, the youngest documents go back to the queue."""
        needs = [d.load + PAGE if d.load > len(d.table.spare) else 0 for d in self.active]
        while len(self.active) > 1 and sum(needs[: len(self.active)]) > self.cache.room:
            document = self.active.pop()
            document.table.release()
            self.waiting.appendleft((document.prompt, remaining(document.search.job, self.done)))

    def _retire(self) -> None:
        for document in self.active:
            if not document.search.rows:
                document.table.release()
                used = (document.table.peak - len(document.prompt)) / len(document.search.job.numbers)
                self.typical += (used - self.typical) / 8
        self.active = [document for document in self.active if document.search.rows]

    def _read_prefix(self, prompts: list[np.ndarray]) -> np.ndarray:
        """The slots of the tokens that all prompts start with, leaving each at least one of its own."""
        prefix = prompts[0]
        for prompt in prompts:
            size = min(len(prefix), len(prompt) - 1)
            differences = np.flatnonzero(prefix[:size] != prompt[:size])
            prefix = prefix[: differences[0] if len(differences) else size]
        table = SlotTable(self.cache, np.zeros(0, int), len(prefix))
        for start in range(0, len(prefix), self.chunk):
            tokens = prefix[start : start + self.chunk].tolist()
            step(self.model, self.cache, [Feed(tokens, table.read(len(tokens)))])
        return table.slots


def remaining(job: Job, done: set[tuple[str, int]]) -> Job:
    """For a document that starts again. Its samples then take the same random numbers as before."""
    return replace(job, numbers=tuple(number for number in job.numbers if (job.key, number) not in done))


@torch.inference_mode()
def step(model: PreTrainedModel, cache: KVCache, feeds: Sequence[Feed]) -> list[Drawn]:
    """One pass of the model over the feeds' tokens. Takes each search further, and returns what ends."""
    ends = accumulate(len(feed.tokens) for feed in feeds)
    rows = _padded([i for f, end in zip(feeds, ends, strict=True) for i in range(end - f.wanted, end)], model)
    ids = _padded([token for feed in feeds for token in feed.tokens], model)
    positions = _padded([position for feed in feeds for position in feed.segment.positions], model)
    attention = Attention(model, cache, [feed.segment for feed in feeds], len(ids))
    # A four-dimensional mask stops transformers from building its own; `attention` has the real ones.
    no_mask = ids.new_empty((1, 1, 0, 0), dtype=torch.bool)
    output = model.model(
        ids[None], no_mask, position_ids=positions[None], use_cache=False, packed_attention=attention
    )
    if not len(rows):
        return []
    logits = model.lm_head(output.last_hidden_state[0, rows])
    searches: list[Any] = [feed.search for feed in feeds if feed.wanted]
    return list(searches[0].advance(searches, logits[: sum(feed.wanted for feed in feeds)]))


def _padded(numbers: list[int], model: PreTrainedModel) -> Tensor:
    """oneDNN compiles, and keeps, 2 MB of kernels for each number of rows."""
    padding = -len(numbers) % 8 if len(numbers) > 8 else 0
    return torch.tensor(numbers + [0] * padding, dtype=torch.long, device=model.device)
