"""Load the pretrained encoder under a style, with the style's LoRA adapter (Hu et al. 2022)."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Protocol

import torch
from cachetools import LRUCache, cached
from tokenizers import Tokenizer
from torch import Tensor

from kpgen.engine.devices import CPU, choose_device
from kpgen.engine.hub import hub_file
from kpgen.styles.bert import Bert, read_weights
from kpgen.styles.passages import Passage
from kpgen.styles.style import Arrays, Pretrained, Style, checksum

ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_SHIPPED = (ENGLISH_ENCODER, MULTILINGUAL_ENCODER)  # whose files are known to need nothing of transformers
_GPU_BYTES = 2**30  # for the weights and a batch


class Encoder(Protocol):
    device: torch.device
    width: int

    def states(self, passages: Sequence[Passage]) -> list[Tensor]:
        """For each passage, a state for each of its tokens."""


_loaded: LRUCache[tuple, Encoder] = LRUCache(2)  # a mixed collection needs two


def loaded_encoder(style: Style, device: str) -> Encoder:
    """A style's encoder, frozen. It stays loaded until others are asked for, and fitted styles share it."""
    chosen = choose_device(device, needs=_GPU_BYTES)
    if chosen.type != "cuda":  # Apple's GPUs lack the head's operations
        chosen = CPU
    source, int8 = style.description.encoder, style.description.int8
    key = source, checksum(style.adapter), chosen, int8
    if key in _loaded:
        return _loaded[key]
    if source.name in _SHIPPED and chosen == CPU:
        weights = read_weights(_file(source, "model.safetensors"), source.layers)
        check_weights(weights, source)
        merge(style.adapter, weights)
        _loaded[key] = Bert(weights, _file(source, "config.json"), int8)
    else:
        from kpgen.styles.any_encoder import AnyEncoder

        _loaded[key] = AnyEncoder(source, chosen).freeze(style.adapter)
    return _loaded[key]


@cached(LRUCache(2))
def loaded_tokenizer(source: Pretrained) -> Tokenizer:
    """The tokenizer of an encoder, without the weights."""
    if source.name in _SHIPPED:
        tokenizer = Tokenizer.from_file(str(_file(source, "tokenizer.json")))
    else:
        from kpgen.styles.any_encoder import read_tokenizer

        tokenizer = read_tokenizer(source).backend_tokenizer
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True  # a user's `[SEP]` is text like any other
    return tokenizer


def merge(adapter: Arrays, weights: Mapping[str, Tensor]) -> None:
    """Add a LoRA adapter to the weights, in place."""
    for layer in (name.removesuffix(".up") for name in adapter if name.endswith(".up")):
        weight = weights[f"{layer}.weight"]
        up, down = (torch.tensor(adapter[f"{layer}.{part}"]).to(weight) for part in ("up", "down"))
        weight += up @ down


def digest(weights: Mapping[str, Tensor]) -> str:
    """A hash of the first numbers of each weight, rounded so that a half-precision copy is the same."""
    firsts = [weights[name].flatten()[:64] for name in sorted(weights)]
    return sha256(torch.cat(firsts).detach().half().numpy().tobytes()).hexdigest()[:16]


def check_weights(weights: Mapping[str, Tensor], source: Pretrained) -> None:
    if digest(weights) != source.digest:
        raise ValueError(f"{source.name} no longer has the weights that this style was fitted on.")


@contextmanager
def downloading(source: Pretrained) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = " ".join(str(error).split())
        raise OSError(f"cannot load the encoder {source.name}, which is downloaded once. {reason}") from None


def _file(source: Pretrained, name: str) -> Path:
    with downloading(source):
        return hub_file(source.name, name, source.revision)
