"""The sampler: many documents a step, each prompt read once and their common opening once a run."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

from kpgen.generation.backend import Job, Sample
from kpgen.generation.local.attention import Buffer, Segment
from kpgen.generation.local.search import Search

ROWS = {"cpu": 128, "cuda": 512}  # tokens a step that keep the matrix units busy
CHUNK = 96  # prompt tokens a step; masked attention skips nothing, so a smaller chunk wastes less
GRAIN = 8  # steps are padded to a multiple of this, since oneDNN compiles and keeps 2 MB for each size


class Document:
    """A prompt in flight: first read in chunks, then continued by its search."""

    def __init__(self, search: Search, prompt: np.ndarray, start: int, opening: Buffer) -> None:
        self.search, self.prompt, self.position = search, prompt, start
        self.buffer = opening.fork(len(prompt) - start, spare=max(64, 24 * search.width))

    @property
    def unread(self) -> int:
        return max(0, len(self.prompt) - self.position)

    @property
    def load(self) -> int:
        return max(min(self.unread, CHUNK), self.search.width)

    @property
    def has_room(self) -> bool:
        return self.buffer.free >= len(self.search.rows)

    def feed(self) -> tuple[list[int], list[int], Segment]:
        """This step's tokens, their positions, and their place in the buffer."""
        start, rows = self.position, self.search.rows
        if self.unread:
            tokens = self.prompt[start : start + CHUNK].tolist()
            self.position += len(tokens)
            return tokens, list(range(start, self.position)), self.buffer.read(len(tokens))
        self.position += 1
        segment = self.buffer.branch([row.parent for row in rows])
        return [row.tokens[-1] for row in rows], [start] * len(rows), segment


@torch.inference_mode()
def sample(
    model: PreTrainedModel, work: Sequence[tuple[np.ndarray, Search]]
) -> Iterator[tuple[Job, int, Sample]]:
    """Run each prompt's search, and yield its samples as they end."""
    shared = _common_opening([prompt for prompt, _ in work])
    opening = Buffer.empty(model).fork(len(shared), spare=0)
    for start in range(0, len(shared), CHUNK):
        tokens = shared[start : start + CHUNK].tolist()
        _forward(model, tokens, list(range(start, start + len(tokens))), [opening.read(len(tokens))])

    rows, budget = ROWS[model.device.type], _memory_budget(model)
    waiting = deque(work)
    active: list[Document] = []
    while waiting or active:
        # A third of the budget is left for the documents in flight to grow into.
        while waiting and sum(document.load for document in active) < rows and _held(active) < budget * 2 / 3:
            prompt, search = waiting.popleft()
            active.append(Document(search, prompt, len(shared), opening))
        # If that is not enough, only the oldest may grow, and others that are full wait for it to end.
        yield from _step(model, (d for d in active if d.has_room or d is active[0] or _held(active) < budget))
        active = [document for document in active if document.search.rows]


def _step(model: PreTrainedModel, active: Iterable[Document]) -> Iterator[tuple[Job, int, Sample]]:
    tokens: list[int] = []
    positions: list[int] = []
    segments, searches = [], []
    wanted: list[int] = []
    for document in active:
        own_tokens, own_positions, segment = document.feed()
        tokens += own_tokens
        positions += own_positions
        segments.append(segment)
        if not document.unread:
            searches.append(document.search)
            wanted += range(len(tokens) - len(document.search.rows), len(tokens))
    states = _forward(model, tokens, positions, segments)
    if not searches:
        return
    logits = model.lm_head(states[wanted]).split([len(search.rows) for search in searches])
    # A document at a time, so that its rows of the vocabulary stay in the processor's cache.
    for search, own in zip(searches, logits, strict=True):
        for number, ended in search.advance(own.float().log_softmax(-1)):
            yield search.job, number, ended


def _forward(
    model: PreTrainedModel, tokens: list[int], positions: list[int], segments: list[Segment]
) -> Tensor:
    padding = [0] * (-len(tokens) % GRAIN if len(tokens) > GRAIN else 0)
    ids = torch.tensor([tokens + padding, positions + padding], device=model.device)
    # A four-dimensional mask stops transformers from building its own; the segments carry the real ones.
    no_mask = ids.new_empty((1, 1, 0, 0), dtype=torch.bool)
    output = model.model(ids[:1], no_mask, position_ids=ids[1:], use_cache=False, segments=segments)
    return output.last_hidden_state[0]


def _common_opening(prompts: list[np.ndarray]) -> np.ndarray:
    """The tokens that all prompts start with, leaving each at least one of its own."""
    opening = prompts[0]
    for prompt in prompts:
        size = min(len(opening), len(prompt) - 1)
        differences = np.flatnonzero(opening[:size] != prompt[:size])
        opening = opening[: differences[0] if len(differences) else size]
    return opening


def _held(active: list[Document]) -> int:
    return sum(document.buffer.states.nbytes for document in active)


def _memory_budget(model: PreTrainedModel) -> float:
    """Bytes of buffers beyond which only one document at a time may grow."""
    if model.device.type == "cuda":
        torch.cuda.empty_cache()
        return 0.7 * torch.cuda.mem_get_info(model.device)[0]
    return 1.5 * max(2**28, model.get_memory_footprint())
