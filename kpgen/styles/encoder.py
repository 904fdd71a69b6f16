"""The pretrained encoder under a style, with the low-rank changes that the style makes to it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from hashlib import sha256
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging

from kpgen.engine.cpu.packing import PackedLinear, can_pack, pack
from kpgen.engine.devices import has_bfloat16
from kpgen.engine.hub import pinned, without_loading_bar
from kpgen.styles.attention import IMPLEMENTATION
from kpgen.styles.passages import MAX_PIECES, Passage
from kpgen.styles.style import Source, Style, checksum

# Lengths are padded to a multiple of this, and only equal ones share a batch, so no other text moves a score.
_LENGTH_STEP = 32
_BATCH_PIECES = {"cpu": 1024, "cuda": 65536}


def source_of(encoder: str | Path, layers: int | None = None) -> Source:
    """The present version of an encoder on the hub or in a folder. By default two thirds of it are used."""
    name, version = pinned(encoder)
    revision = None if Path(name).is_absolute() else version
    config = AutoConfig.from_pretrained(name, revision=revision, trust_remote_code=False)
    if config.is_encoder_decoder or getattr(config, "max_position_embeddings", 0) < MAX_PIECES + 2:
        raise ValueError(f"{encoder} is not an encoder like BERT that reads {MAX_PIECES + 2} tokens.")
    source = Source(name=name, revision=revision, layers=layers or -(-2 * config.num_hidden_layers // 3))
    return source.model_copy(update={"digest": _digest(_read(source)[0])})


class Encoder:
    """A model like BERT, to be loosened for training or frozen for use."""

    def __init__(self, source: Source, device: torch.device) -> None:
        self.model, tokenizer = _read(source)
        if _digest(self.model) != source.digest:
            raise ValueError(f"{source.name} no longer has the weights that this style was fitted on.")
        self.model.requires_grad_(False).to(device)
        self.device, self.width = device, self.model.config.hidden_size
        self.padding, self.blank = tokenizer.pad_token_id, tokenizer.mask_token_id
        self.tokenizer = tokenizer.backend_tokenizer
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        # A user's `[SEP]` is text like any other.
        self.tokenizer.encode_special_tokens = True

    def loosen(self, rank: int) -> list[nn.Parameter]:
        """Give each linear layer a low-rank change to train (Hu et al. 2022)."""
        for layer in self._linears().values():
            parametrize.register_parametrization(layer, "weight", _LowRank(layer.weight, rank), unsafe=True)
        return [parameter for parameter in self.model.parameters() if parameter.requires_grad]

    def adapter(self) -> dict[str, np.ndarray]:
        """The changes that `loosen` added, as they stand."""
        layers = filter(lambda item: parametrize.is_parametrized(item[1]), self._linears().items())
        return {
            f"{name}.{part}": factor.detach().cpu().half().numpy()
            for name, layer in layers
            for part, factor in layer.parametrizations.weight[0].named_parameters()
        }

    def freeze(self, adapter: Mapping[str, np.ndarray]) -> "Encoder":
        """Fold an adapter into the weights, and lay them out for speed."""
        for name, layer in self._linears().items():
            if adapter:
                up, down = (
                    torch.tensor(adapter[f"{name}.{part}"]).to(layer.weight) for part in ("up", "down")
                )
                layer.weight += up @ down
        if self.device.type == "cpu":
            self.model.to(torch.bfloat16 if has_bfloat16(self.device) else torch.float32)
            with _quietly():  # an architecture with attention of its own keeps that
                self.model.set_attn_implementation(IMPLEMENTATION)
            if can_pack(self.model.dtype):
                pack(self.model, PackedLinear)
        return self

    def __call__(self, passages: Sequence[Passage], masked: float = 0) -> Tensor:
        """A state for each piece, passage after passage. Training hides a `masked` share of the pieces."""
        lengths = torch.tensor([len(passage.pieces) for passage in passages])
        real = torch.arange(max(map(_padded_length, passages))) < lengths[:, None]
        pieces = torch.full(real.shape, self.padding)
        pieces[real] = torch.cat([torch.from_numpy(passage.pieces) for passage in passages])
        if masked:
            pieces[torch.rand(pieces.shape) < masked] = self.blank
        real = real.to(self.device)
        return self.model(pieces.to(self.device), real).last_hidden_state[real]

    @torch.no_grad()
    def states(self, passages: Sequence[Passage]) -> list[Tensor]:
        """For each passage, a state for each of its pieces."""
        states: dict[int, Tensor] = {}
        rows = sorted(range(len(passages)), key=lambda row: len(passages[row].pieces))
        for length, equals in groupby(rows, lambda row: _padded_length(passages[row])):
            group, size = list(equals), _BATCH_PIECES[self.device.type] // length
            for batch in (group[start : start + size] for start in range(0, len(group), size)):
                chosen = [passages[row] for row in batch]
                parts = self(chosen).split([len(passage.pieces) for passage in chosen])
                states.update(zip(batch, parts, strict=True))
        return [states[row] for row in range(len(passages))]

    def _linears(self) -> dict[str, Any]:
        layers = self.model.named_modules()
        return {name: layer for name, layer in layers if isinstance(layer, nn.Linear) and ".layer." in name}


_loaded: dict[tuple[Source, str, torch.device], Encoder] = {}


def loaded_encoder(style: Style, device: torch.device) -> Encoder:
    """A style's encoder, frozen. It stays loaded until another is asked for, and fitted styles share it."""
    key = style.description.encoder, checksum(style.adapter), device
    if key not in _loaded:
        _loaded.clear()
        _loaded[key] = Encoder(style.description.encoder, device).freeze(style.adapter)
    return _loaded[key]


class _LowRank(nn.Module):
    def __init__(self, weight: Tensor, rank: int) -> None:
        super().__init__()
        outputs, inputs = weight.shape
        self.down = nn.Parameter((torch.randn(rank, inputs) / inputs**0.5).to(weight))
        self.up = nn.Parameter(weight.new_zeros(outputs, rank))

    def forward(self, weight: Tensor) -> Tensor:
        return torch.addmm(weight, self.up, self.down)


def _padded_length(passage: Passage) -> int:
    return -(-len(passage.pieces) // _LENGTH_STEP) * _LENGTH_STEP


def _read(source: Source) -> tuple[Any, Any]:
    options: dict[str, Any] = {"revision": source.revision, "trust_remote_code": False}
    try:
        with _quietly():
            config = AutoConfig.from_pretrained(source.name, num_hidden_layers=source.layers, **options)
            model = AutoModel.from_pretrained(
                source.name, config=config, dtype=torch.float32, use_safetensors=True, **options
            )
            tokenizer = AutoTokenizer.from_pretrained(source.name, **options)
    except OSError as error:
        reason = " ".join(str(error).split())
        raise OSError(f"cannot load the encoder {source.name}, which is downloaded once. {reason}") from None
    model.pooler = None
    return model, tokenizer


def _digest(model: Any) -> str:
    """A hash of the first numbers of each weight, rounded so that a half-precision copy is the same."""
    firsts = [weight.flatten()[:64] for _, weight in sorted(model.named_parameters())]
    return sha256(torch.cat(firsts).detach().half().numpy().tobytes()).hexdigest()[:16]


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
