"""The pretrained encoder under a style, with the style's LoRA adapter (Hu et al. 2022)."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from hashlib import sha256
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
from cachetools import LRUCache
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface, AutoConfig, AutoModel, AutoTokenizer
from transformers.masking_utils import sdpa_mask
from transformers.utils import logging

from kpgen.engine.cpu.loops import array, softmax
from kpgen.engine.cpu.packing import PackedLinear, can_pack, pack
from kpgen.engine.devices import choose_device, has_bfloat16
from kpgen.engine.hub import pinned, without_loading_bar
from kpgen.styles.passages import MAX_TOKENS, Passage
from kpgen.styles.style import Pretrained, Style, checksum

# Lengths are padded to a multiple of this, and only equal ones share a batch, so no other text moves a score.
_LENGTH_STEP = 32
_CPU_TOKENS, _GPU_TOKENS = 1024, 16384  # in a batch
_GPU_BYTES = 2**30  # for the weights and a batch
_ATTENTION = "kpgen_encoder"


def pretrained(encoder: str | Path, layers: int | None = None) -> Pretrained:
    """The present version of an encoder on the hub or in a folder. By default two thirds of it are used."""
    name, version = pinned(encoder)
    revision = None if Path(name).is_absolute() else version
    config = AutoConfig.from_pretrained(name, revision=revision, trust_remote_code=False)
    if config.is_encoder_decoder or getattr(config, "max_position_embeddings", 0) < MAX_TOKENS + 2:
        raise ValueError(f"{encoder} is not an encoder like BERT that reads {MAX_TOKENS + 2} tokens.")
    source = Pretrained(name=name, revision=revision, layers=layers or -(-2 * config.num_hidden_layers // 3))
    return source.model_copy(update={"digest": _digest(_read(source)[0])})


class Encoder:
    """The first layers of a model like BERT."""

    def __init__(self, source: Pretrained, device: torch.device) -> None:
        self.model, tokenizer = _read(source)
        if _digest(self.model) != source.digest:
            raise ValueError(f"{source.name} no longer has the weights that this style was fitted on.")
        self.model.requires_grad_(False).to(device)
        self.device, self.width = device, self.model.config.hidden_size
        self.padding, self.blank = tokenizer.pad_token_id, tokenizer.mask_token_id
        self.tokenizer = _plain(tokenizer)

    def freeze(self, adapter: Mapping[str, np.ndarray]) -> Encoder:
        """Merge a LoRA adapter into the weights, and lay them out for speed."""
        for name, layer in self.linears().items():
            if adapter:
                up, down = (
                    torch.tensor(adapter[f"{name}.{part}"]).to(layer.weight) for part in ("up", "down")
                )
                layer.weight += up @ down
        if self.device.type == "cpu":
            self.model.to(torch.bfloat16 if has_bfloat16(self.device) else torch.float32)
            with _quietly():  # an architecture with attention of its own keeps that
                self.model.set_attn_implementation(_ATTENTION)
            if can_pack(self.model.dtype):
                pack(self.model, PackedLinear)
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

    def linears(self) -> dict[str, Any]:
        """The layers that an adapter changes."""
        layers = self.model.named_modules()
        return {name: layer for name, layer in layers if isinstance(layer, nn.Linear) and ".layer." in name}


_loaded: LRUCache[tuple[Pretrained, str, torch.device], Encoder] = LRUCache(2)  # a mixed collection needs two


def loaded_encoder(style: Style, device: str) -> Encoder:
    """A style's encoder, frozen. It stays loaded until others are asked for, and fitted styles share it."""
    chosen = choose_device(device, needs=_GPU_BYTES)
    if chosen.type != "cuda":  # Apple's GPUs lack the head's operations
        chosen = torch.device("cpu")
    key = style.description.encoder, checksum(style.adapter), chosen
    if key not in _loaded:
        _loaded[key] = Encoder(style.description.encoder, chosen).freeze(style.adapter)
    return _loaded[key]


def loaded_tokenizer(source: Pretrained) -> Any:
    """The tokenizer of an encoder, without the weights."""
    with _loading(source):
        return _plain(
            AutoTokenizer.from_pretrained(source.name, revision=source.revision, trust_remote_code=False)
        )


def _plain(tokenizer: Any) -> Any:
    backend = tokenizer.backend_tokenizer
    backend.no_padding()
    backend.no_truncation()
    backend.encode_special_tokens = True  # a user's `[SEP]` is text like any other
    return backend


def _attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, scaling: float, **_: Any
) -> tuple[Tensor, None]:
    """Attention on a CPU, one passage at a time, so that its scores stay in the processor's cache."""
    visible = np.ones((len(query), 1, 1, key.shape[2]), bool) if mask is None else mask.contiguous().numpy()
    outputs = []
    for queries, keys, values, seen in zip(query, key, value, visible, strict=True):
        weights = queries.bmm(keys.mT)
        softmax(array(weights), seen, scaling)
        outputs.append(weights.bmm(values).transpose(0, 1))
    return torch.stack(outputs), None


AttentionInterface.register(_ATTENTION, _attend)
AttentionMaskInterface.register(_ATTENTION, sdpa_mask)


def _padded_length(passage: Passage) -> int:
    return -(-len(passage.tokens) // _LENGTH_STEP) * _LENGTH_STEP


def _read(source: Pretrained) -> tuple[Any, Any]:
    options: dict[str, Any] = {"revision": source.revision, "trust_remote_code": False}
    with _loading(source):
        config = AutoConfig.from_pretrained(source.name, num_hidden_layers=source.layers, **options)
        model = AutoModel.from_pretrained(
            source.name, config=config, dtype=torch.float32, use_safetensors=True, **options
        )
        tokenizer = AutoTokenizer.from_pretrained(source.name, **options)
    model.pooler = None
    return model, tokenizer


def _digest(model: Any) -> str:
    """A hash of the first numbers of each weight, rounded so that a half-precision copy is the same."""
    firsts = [weight.flatten()[:64] for _, weight in sorted(model.named_parameters())]
    return sha256(torch.cat(firsts).detach().half().numpy().tobytes()).hexdigest()[:16]


@contextmanager
def _loading(source: Pretrained) -> Iterator[None]:
    try:
        with _quietly():
            yield
    except OSError as error:
        reason = " ".join(str(error).split())
        raise OSError(f"cannot load the encoder {source.name}, which is downloaded once. {reason}") from None


@contextmanager
def _quietly() -> Iterator[None]:
    """Without transformers' report on the layers that are left out."""
    level = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        with without_loading_bar():
            yield
    finally:
        logging.set_verbosity(level)
