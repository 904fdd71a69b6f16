"""Train a head, and with it any loosened encoder, to tell gold candidates from the others."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from kpgen.engine.devices import has_bfloat16
from kpgen.styles.head import Described, Head

_WARM_UP = 0.08  # of the steps


class Schedule(NamedTuple):
    steps: int
    batch: int  # passages
    rate: float


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Repeatable training, which leaves the caller's random numbers and gradient mode as they were."""
    with torch.random.fork_rng(), torch.enable_grad():
        torch.manual_seed(seed)
        yield


def train(
    head: Head,
    described: Sequence[Described],
    labels: Sequence[np.ndarray],
    states_of: Callable[[list[int]], Tensor],
    schedule: Schedule,
    adapter: Sequence[nn.Parameter] = (),
    tick: Callable[[], object] = lambda: None,
) -> None:
    """`states_of` gives the encoder's states for some of the passages, and `adapter` is what shapes them."""
    groups: list[dict] = [
        {"params": list(head.parameters())},
        {"params": list(adapter), "lr": schedule.rate / 2},
    ]
    optimiser = torch.optim.AdamW(groups, schedule.rate, fused=True)
    rates = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / schedule.steps / _WARM_UP, 1 - step / schedule.steps)
    )
    device = head.out.bias.device
    batches = _batches([len(item.passage.pieces) for item in described], schedule.batch)
    head.train()
    for _, rows in zip(range(schedule.steps), batches, strict=False):
        with torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device)):
            logits = head(states_of(rows), [described[row] for row in rows])
        gold = torch.from_numpy(np.concatenate([labels[row] for row in rows])).to(logits)
        (binary_cross_entropy_with_logits(logits, gold, reduction="sum") / len(rows)).backward()
        nn.utils.clip_grad_norm_([*head.parameters(), *adapter], 5.0, foreach=True)
        optimiser.step()
        optimiser.zero_grad()
        rates.step()
        tick()


def _batches(lengths: list[int], size: int) -> Iterator[list[int]]:
    """Endless shuffled passes. Passages of about one length go together, so that little is padding."""
    while True:
        order = (torch.tensor(lengths).log() + 0.05 * torch.randn(len(lengths))).argsort()
        batches = order.tensor_split(-(-len(lengths) // size))
        yield from (batches[at].tolist() for at in torch.randperm(len(batches)))
