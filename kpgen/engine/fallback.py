"""Sampling and beam search on transformers' `generate`, for encoder-decoder models and all else
that the sampler cannot compute exactly.

One document at a time, since under LongRoPE a long document would change its neighbours' replies.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import one_hot
from transformers.modeling_outputs import BaseModelOutput

from kpgen.engine.devices import release_memory
from kpgen.engine.sampler import Work
from kpgen.engine.search import Drawn, Sampling
from kpgen.engine.template import Replies
from kpgen.generation.backend import Job, Sample

Generate = Callable[..., Any]


def sample(model: Any, work: Sequence[Work], replies: Replies) -> Iterator[Drawn]:
    decoding = replies.decoding
    try:
        for prompt, job in work:
            ids, generate = _started(model, prompt, replies)
            ended = (_beams if decoding.beams else _samples)(generate, ids, job, replies)
            yield from ((job, number, ended[number]) for number in job.numbers)
    finally:
        release_memory(model.device)


def _started(model: Any, prompt: np.ndarray, replies: Replies) -> tuple[Tensor, Generate]:
    """The tokens that a reply follows, and a `generate` for copies of them. An encoder runs only once."""
    ids = torch.tensor([prompt.tolist()], device=model.device)
    generate = partial(model.generate, max_new_tokens=replies.decoding.max_tokens, pad_token_id=0)
    if not model.config.is_encoder_decoder:
        return ids, lambda rows, **options: generate(rows, attention_mask=torch.ones_like(rows), **options)
    with torch.no_grad():
        encoded = model.get_encoder()(input_ids=ids).last_hidden_state

    def decode(rows: Tensor, **options: Any) -> Any:
        outputs = BaseModelOutput(encoded.expand(len(rows), -1, -1))
        mask = torch.ones_like(ids).expand(len(rows), -1)
        return generate(decoder_input_ids=rows, encoder_outputs=outputs, attention_mask=mask, **options)

    # BART opens with two tokens.
    first = [model.generation_config.decoder_start_token_id, model.generation_config.bos_token_id]
    prefill = replies.template.tokenizer.encode(replies.prefill, add_special_tokens=False)
    return ids.new_tensor([[token for token in first if token is not None] + prefill]), decode


def _samples(generate: Generate, ids: Tensor, job: Job, replies: Replies) -> dict[int, Sample]:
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

    generate(ids.repeat(len(searches), 1), logits_processor=[steer], stopping_criteria=[stop])
    return ended


def _beams(generate: Generate, ids: Tensor, job: Job, replies: Replies) -> dict[int, Sample]:
    start, decoding = ids.shape[1], replies.decoding

    def stop(beams: Tensor, *_: Any, **__: Any) -> Tensor:
        ended = [replies.ended(tokens, 0) is not None for tokens in beams[:, start:].tolist()]
        return torch.tensor(ended, device=ids.device)

    output = generate(
        ids,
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
