"""The shipped encoders on a CPU: BERT's layers in int8, without transformers, which is slow to import."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn.functional import gelu, layer_norm, pad

from kpgen.engine.cpu.loops import array, softmax
from kpgen.engine.cpu.packing import fastest_linear
from kpgen.engine.devices import CPU, has_bfloat16
from kpgen.styles.passages import Passage

_BATCH_TOKENS = 512  # more would push the states out of the processor's cache
_ROW_STEP = 64  # oneDNN compiles, and keeps, a kernel for each number of rows


def read_weights(path: Path, layers: int) -> dict[str, Tensor]:
    """Those of the embeddings and the first layers."""
    wanted = ("embeddings.", *(f"encoder.layer.{number}." for number in range(layers)))
    with safe_open(path, "pt") as file:
        names = [name for name in file.keys() if name.startswith(wanted)]  # noqa: SIM118
        return {name: file.get_tensor(name) for name in names if name.endswith(("weight", "bias"))}


class Bert:
    """Passages run end to end with no padding between them, and no other text moves a passage's states."""

    device = CPU

    def __init__(self, weights: Mapping[str, Tensor], config: Path, int8: bool) -> None:
        settings = json.loads(config.read_bytes())
        self.width, self.heads = settings["hidden_size"], settings["num_attention_heads"]
        self.epsilon = settings["layer_norm_eps"]
        self.dtype = torch.bfloat16 if has_bfloat16(CPU) else torch.float32

        def both(*names: str) -> tuple[Tensor, Tensor]:
            """The weight and the bias of some layers, side by side."""
            weight, bias = ([weights[f"{name}.{part}"] for name in names] for part in ("weight", "bias"))
            return torch.cat(weight).to(self.dtype), torch.cat(bias).to(self.dtype)

        self.words = weights["embeddings.word_embeddings.weight"]
        self.places = (
            weights["embeddings.position_embeddings.weight"]
            + weights["embeddings.token_type_embeddings.weight"][0]
        )
        self.norm = both("embeddings.LayerNorm")
        self.layers: list[tuple[list, list]] = []
        while f"{(at := f'encoder.layer.{len(self.layers)}')}.output.dense.weight" in weights:
            products = [
                both(*(f"{at}.attention.self.{name}" for name in ("query", "key", "value"))),
                *(both(f"{at}.{name}.dense") for name in ("attention.output", "intermediate", "output")),
            ]
            norms = [both(f"{at}.{name}.LayerNorm") for name in ("attention.output", "output")]
            self.layers.append(([fastest_linear(*product, int8) for product in products], norms))

    @torch.no_grad()
    def states(self, passages: Sequence[Passage]) -> list[Tensor]:
        """For each passage, a state for each of its tokens."""
        return [states for batch in _batches(passages) for states in self._encoded(batch)]

    def _encoded(self, tokens: list[np.ndarray]) -> Sequence[Tensor]:
        lengths = list(map(len, tokens))
        places = np.concatenate(list(map(np.arange, lengths)))
        x = self.words[torch.from_numpy(np.concatenate(tokens))] + self.places[torch.from_numpy(places)]
        x = self._normed(pad(x.to(self.dtype), (0, 0, 0, -len(x) % _ROW_STEP)), self.norm)
        for (joint, mix, up, down), (first, second) in self.layers:
            x = self._normed(mix(self._attended(joint(x), lengths)).add_(x), first)
            x = self._normed(down(gelu(up(x))).add_(x), second)
        return x[: len(places)].split(lengths)

    def _normed(self, x: Tensor, norm: tuple[Tensor, Tensor]) -> Tensor:
        return layer_norm(x, (self.width,), *norm, self.epsilon)

    def _attended(self, joint: Tensor, lengths: list[int]) -> Tensor:
        """One passage at a time, so that its scores stay in the processor's cache."""
        output, size, start = joint.new_zeros(len(joint), self.width), self.width // self.heads, 0
        for length in lengths:
            own = joint[start : start + length].view(length, 3, self.heads, size)
            if self.dtype == torch.bfloat16:  # these products go to oneDNN too
                own = pad(own, (0, 0, 0, 0, 0, 0, 0, -length % 32))
            queries, keys, values = own.permute(1, 2, 0, 3)
            weights = queries.bmm(keys.mT)
            softmax(array(weights), (np.arange(len(own)) < length)[None, None], size**-0.5)
            attended = weights.bmm(values).transpose(0, 1)[:length]
            output[start : start + length].view_as(attended).copy_(attended)
            start += length
        return output


def _batches(passages: Sequence[Passage]) -> Iterator[list[np.ndarray]]:
    batch: list[np.ndarray] = []
    for passage in passages:
        batch.append(passage.tokens)
        if sum(map(len, batch)) >= _BATCH_TOKENS:
            yield batch
            batch = []
    if batch:
        yield batch
