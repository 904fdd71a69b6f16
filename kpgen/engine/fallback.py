"""Sampling and beam search on transformers' `generate`, for what the sampler cannot compute exactly.

One document at a time, since under LongRoPE a long document would change its neighbours' replies.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import one_hot

from kpgen.engine.devices import release_memory
from kpgen.engine.sampler import Work
from kpgen.engine.search import Drawn, Sampling
from kpgen.engine.template import Replies
from kpgen.generation.backend import Decoding, Job, Sample


def sample(model: Any, work: Sequence[Work], replies: Replies) -> Iterator[Drawn]:
    decoding = replies.decoding
    try:
        for prompt, job in work:
            ids = torch.tensor([prompt.tolist()], device=model.device)
            ended = (_beams if decoding.beams else _samples)(model, ids, job, decoding, replies)
            yield from ((job, number, ended[number]) for number in job.numbers)
    finally:
        release_memory(model.device)


def _samples(model: Any, ids: Tensor, job: Job, decoding: Decoding, replies: Replies) -> dict[int, Sample]:
    searches = [Sampling(np.zeros(0), replace(job, numbers=(number,)), replies) for number in job.numbers]
    ended: dict[int, Sample] = {}

    def steer(_: Tensor, logits: Tensor) -> Tensor:
        """Draw from the samples' own streams, and leave greedy search no other choice."""
        live = [i for i, search in enumerate(searches) if search.rows]
        for _job, number, sample in Sampling.advance([searches[i] for i in live], logits[live]):
            ended[number] = sample
        chosen = [search.rows[0].tokens[-1] if search.rows else 0 for search in searches]
        return one_hot(torch.tensor(chosen), logits.shape[1]).to(logits)

    def stop(*_: Any, **__: Any) -> Tensor:
        return torch.tensor([not search.rows for search in searches], device=ids.device)

    _generate(
        model, ids.repeat(len(searches), 1), decoding, logits_processor=[steer], stopping_criteria=[stop]
    )
    return ended


def _beams(model: Any, ids: Tensor, job: Job, decoding: Decoding, replies: Replies) -> dict[int, Sample]:
    start = ids.shape[1]

    def stop(beams: Tensor, *_: Any, **__: Any) -> Tensor:
        ended = [replies.ended(tokens, 0) is not None for tokens in beams[:, start:].tolist()]
        return torch.tensor(ended, device=ids.device)

    output = _generate(
        model,
        ids,
        decoding,
        num_beams=decoding.beams,
        num_return_sequences=decoding.beams,
        eos_token_id=sorted(replies.ends) or None,
        stopping_criteria=[stop],
        output_scores=True,
        return_dict_in_generate=True,
    )
    lengths = (output.beam_indices >= 0).sum(1).tolist()
    beams = zip(output.sequences[:, start:].tolist(), lengths, output.sequences_scores.tolist(), strict=True)
    ended = (replies.ended(tokens[:length], mean * length) for tokens, length, mean in beams)
    return dict(enumerate(filter(None, ended)))


def _generate(model: Any, ids: Tensor, decoding: Decoding, **options: Any) -> Any:
    mask = torch.ones_like(ids)
    return model.generate(
        ids, attention_mask=mask, max_new_tokens=decoding.max_tokens, pad_token_id=0, **options
    )
