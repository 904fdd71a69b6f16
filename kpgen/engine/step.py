"""One pass of the model over the packed tokens of several documents."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import PreTrainedModel

from kpgen.engine.attention import Attention
from kpgen.engine.bundles import FETCH
from kpgen.engine.pool import Pool, Segment
from kpgen.engine.search import Drawn, Search

KEYS_PER_ROW = 1500  # on a CPU, attending to this many keys takes as long as a row's matrix products


class Feed(NamedTuple):
    """A document's tokens for this step. Its search wants to know what follows the last `wanted` of them."""

    tokens: list[int]
    segment: Segment
    search: Search | None = None
    wanted: int = 0

    @property
    def cost(self) -> float:
        return len(self.tokens) + (len(self.tokens) + FETCH) * len(self.segment.slots) / KEYS_PER_ROW


@torch.inference_mode()
def step(model: PreTrainedModel, pool: Pool, feeds: Sequence[Feed]) -> list[Drawn]:
    """Store the tokens' keys and values, take each search further, and return the samples that end."""
    ends = accumulate(len(feed.tokens) for feed in feeds)
    rows = _padded([i for f, end in zip(feeds, ends, strict=True) for i in range(end - f.wanted, end)], model)
    ids = _padded([token for feed in feeds for token in feed.tokens], model)
    positions = _padded([position for feed in feeds for position in feed.segment.positions], model)
    attention = Attention(model, pool, [feed.segment for feed in feeds], len(ids))
    # A four-dimensional mask stops transformers from building its own; `attention` has the real ones.
    no_mask = ids.new_empty((1, 1, 0, 0), dtype=torch.bool)
    output = model.model(ids[None], no_mask, position_ids=positions[None], use_cache=False, pooled=attention)
    if not len(rows):
        return []
    logits = model.lm_head(output.last_hidden_state[0, rows])
    searches: list[Any] = [feed.search for feed in feeds if feed.wanted]
    return list(searches[0].advance(searches, logits[: sum(feed.wanted for feed in feeds)]))


def _padded(numbers: list[int], model: PreTrainedModel) -> Tensor:
    """oneDNN compiles, and keeps, 2 MB of kernels for each number of rows."""
    padding = -len(numbers) % 8 if len(numbers) > 8 else 0
    return torch.tensor(numbers + [0] * padding, dtype=torch.long, device=model.device)
