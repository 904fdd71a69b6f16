"""Any encoder like BERT, through transformers: for a GPU, for training, and for one of the user's choice."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging

from kpgen.engine.cpu.packing import fastest_linear, pack
from kpgen.engine.devices import has_bfloat16
from kpgen.engine.hub import pinned, without_loading_bar
from kpgen.styles.encoder import check_weights, digest, downloading, merge
from kpgen.styles.passages import MAX_TOKENS, Passage
from kpgen.styles.style import Arrays, Pretrained

# Lengths are padded to a multiple of this, and only equal ones share a batch, so no other text moves a score.
_LENGTH_STEP = 32
_CPU_TOKENS, _GPU_TOKENS = 1024, 16384  # in a batch


def pretrained(encoder: str | Path, layers: int | None = None) -> Pretrained:
    """The present version of an encoder on the hub or in a folder. By default two thirds of it are used."""
    name, version = pinned(encoder)
    revision = None if Path(name).is_absolute() else version
    config = AutoConfig.from_pretrained(name, revision=revision, trust_remote_code=False)
    if config.is_encoder_decoder or getattr(config, "max_position_embeddings", 0) < MAX_TOKENS + 2:
        raise ValueError(f"{encoder} is not an encoder like BERT that reads {MAX_TOKENS + 2} tokens.")
    source = Pretrained(name=name, revision=revision, layers=layers or -(-2 * config.num_hidden_layers // 3))
    return source.model_copy(update={"digest": digest(dict(_read(source).named_parameters()))})


class AnyEncoder:
    """The first layers of a model like BERT."""

    def __init__(self, source: Pretrained, device: torch.device) -> None:
        self.model, tokenizer = _read(source), read_tokenizer(source)
        check_weights(dict(self.model.named_parameters()), source)
        self.model.requires_grad_(False).to(device)
        self.device, self.width = device, self.model.config.hidden_size
        self.padding, self.blank = tokenizer.pad_token_id, tokenizer.mask_token_id

    def freeze(self, adapter: Arrays) -> Self:
        """Merge a LoRA adapter into the weights, and lay them out for speed."""
        merge(adapter, dict(self.model.named_parameters()))
        if self.device.type == "cpu":
            self.model.to(torch.bfloat16 if has_bfloat16(self.device) else torch.float32)
            pack(self.model, fastest_linear)
        return self

    def __call__(self, passages: Sequence[Passage], masked: float = 0) -> Tensor:
        """A state for each token, passage after passage. Training hides a `masked` share of the tokens."""
        lengths = torch.tensor([len(passage.tokens) for passage in passages])
        real = torch.arange(max(map(_padded_length, passages))) < lengths[:, None]
        tokens = torch.full(real.shape, self.padding)
        tokens[real] = torch.cat([torch.from_numpy(passage.tokens) for passage in passages])
        if masked:
            tokens[torch.rand(tokens.shape) < masked] = self.blank
        real = real.to(self.device)
        return self.model(tokens.to(self.device), real).last_hidden_state[real]

    @torch.no_grad()
    def states(self, passages: Sequence[Passage]) -> list[Tensor]:
        """For each passage, a state for each of its tokens."""
        states: dict[int, Tensor] = {}
        rows = sorted(range(len(passages)), key=lambda row: len(passages[row].tokens))
        for length, equals in groupby(rows, lambda row: _padded_length(passages[row])):
            group, size = list(equals), (_CPU_TOKENS if self.device.type == "cpu" else _GPU_TOKENS) // length
            for batch in (group[start : start + size] for start in range(0, len(group), size)):
                chosen = [passages[row] for row in batch]
                parts = self(chosen).split([len(passage.tokens) for passage in chosen])
                states.update(zip(batch, parts, strict=True))
        return [states[row] for row in range(len(passages))]


def read_tokenizer(source: Pretrained) -> Any:
    with _loading(source):
        return AutoTokenizer.from_pretrained(source.name, revision=source.revision, trust_remote_code=False)


def _padded_length(passage: Passage) -> int:
    return -(-len(passage.tokens) // _LENGTH_STEP) * _LENGTH_STEP


def _read(source: Pretrained) -> Any:
    options: dict[str, Any] = {"revision": source.revision, "trust_remote_code": False}
    with _loading(source):
        config = AutoConfig.from_pretrained(source.name, num_hidden_layers=source.layers, **options)
        model = AutoModel.from_pretrained(
            source.name, config=config, dtype=torch.float32, use_safetensors=True, **options
        )
    model.pooler = None
    return model


@contextmanager
def _loading(source: Pretrained) -> Iterator[None]:
    """Without transformers' report on the layers that are left out."""
    level = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        with downloading(source), without_loading_bar():
            yield
    finally:
        logging.set_verbosity(level)
