"""Describe one version of a language model, and load it for the hardware at hand."""

import gc
import json
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import torch
from transformers import (
    MODEL_FOR_CAUSAL_LM_MAPPING,
    MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    GenerationConfig,
)
from transformers.utils import cached_file

from kpgen.engine.attention import IMPLEMENTATION
from kpgen.engine.cpu.packing import PackedLinear, QuantisedLinear, can_pack, fuse, pack
from kpgen.engine.devices import has_bfloat16, release_memory
from kpgen.engine.hub import without_loading_bar
from kpgen.engine.template import Template
from kpgen.generation.prompts import PROMPT_FILE, Chat, load_prompt, opening
from kpgen.names import named

# Architectures on which the sampler is tested against plain transformers.
SERVED = {"llama", "mistral", "phi3", "qwen2", "qwen3", "smollm3"}
DTYPES = {"bfloat16": torch.bfloat16, "float16": torch.float16, "float32": torch.float32}


@dataclass(frozen=True)
class Checkpoint:
    """One version of a model. Nothing but `load` touches the weights."""

    name: str
    revision: str  # the commit, or a fingerprint of a local folder

    @property
    def config(self) -> Any:
        return _describe(self)[0]

    @property
    def template(self) -> Template:
        return _describe(self)[1]

    @property
    def own_prompt(self) -> Chat | None:
        """The prompt that the model remembers, or else the plain one if it has no chat template."""
        if path := _optional_file(self, PROMPT_FILE):
            return load_prompt(path)
        return None if self.template.has_chat else opening("plain")

    @property
    def context(self) -> int:
        return self._positions or self.template.tokenizer.model_max_length

    @property
    def _positions(self) -> int | None:
        return getattr(self.config.get_text_config(), "max_position_embeddings", None)

    def room(self, max_tokens: int) -> int:
        """The most tokens that a prompt may have. An encoder need not share its context with the reply."""
        if not self.config.is_encoder_decoder:
            return self.context - max_tokens
        if self._positions and max_tokens > self._positions - 2:
            raise ValueError(f"{self.name} writes at most {self._positions - 2} tokens. Lower max_tokens.")
        return self.context

    @property
    def auto_class(self) -> Any:
        if self.config.is_encoder_decoder:
            return AutoModelForSeq2SeqLM
        # Some language models, such as Mistral 3, exist only together with an image encoder.
        kind = type(self.config)
        with_images = kind not in MODEL_FOR_CAUSAL_LM_MAPPING and kind in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
        return AutoModelForImageTextToText if with_images else AutoModelForCausalLM

    def weight_bytes(self, dtype: torch.dtype) -> int:
        """0 for a quantised model, whose size shows only when it is loaded."""
        return 0 if getattr(self.config, "quantization_config", None) else _parameters(self) * dtype.itemsize

    def served_length(self, device: torch.device) -> int:
        """The longest sequence that the sampler computes exactly as transformers does."""
        if device.type not in ("cpu", "cuda"):
            return 0
        if self.config.model_type not in SERVED or getattr(self.config, "quantization_config", None):
            return 0
        rope = self.config.rope_parameters
        # Past its original length, LongRoPE changes the positions of everything in the batch.
        switch = rope["original_max_position_embeddings"] if rope["rope_type"] == "longrope" else None
        return min(filter(None, [self.context, switch, getattr(self.config, "sliding_window", None)]))


@cache
def _describe(checkpoint: Checkpoint) -> tuple[Any, Template]:
    options: dict[str, Any] = {"revision": checkpoint.revision, "trust_remote_code": False}
    config = AutoConfig.from_pretrained(checkpoint.name, **options)
    # Mistral's own tokenizer, which transformers prefers where it is installed, takes no chat template.
    tokenizer = AutoTokenizer.from_pretrained(checkpoint.name, mistral_format=False, **options)
    # A model that also reads images may keep its template with its processor.
    if not tokenizer.chat_template and (path := _optional_file(checkpoint, "chat_template.json")):
        tokenizer.chat_template = json.loads(path.read_bytes())["chat_template"]
    return config, Template(checkpoint.name, tokenizer, causal=not config.is_encoder_decoder)


@cache
def _optional_file(checkpoint: Checkpoint, name: str) -> Path | None:
    try:
        path = cached_file(checkpoint.name, name, revision=checkpoint.revision)
    except OSError:
        return None
    return Path(path) if path else None


@cache
def _parameters(checkpoint: Checkpoint) -> int:
    with torch.device("meta"):
        model = checkpoint.auto_class.from_config(deepcopy(checkpoint.config), trust_remote_code=False)
    return model.num_parameters()


def choose_dtype(dtype: str, checkpoint: Checkpoint, device: torch.device) -> torch.dtype:
    """For `auto`, the model's own precision if the hardware computes in it, else the nearest one."""
    if dtype != "auto":
        return named("dtype", dtype, DTYPES)
    own = checkpoint.config.dtype or torch.float32
    if device.type != "cpu":
        return torch.float16 if own == torch.bfloat16 and not has_bfloat16(device) else own
    return own if own == torch.bfloat16 and has_bfloat16(device) else torch.float32


def packs(checkpoint: Checkpoint, device: torch.device, dtype: torch.dtype) -> bool:
    """Whether oneDNN takes over the model's matrix products, as quantising requires."""
    return bool(checkpoint.served_length(device)) and device.type == "cpu" and can_pack(dtype)


_loaded: dict[tuple[Checkpoint, torch.device, torch.dtype, bool], tuple[Any, frozenset[int]]] = {}


def load(
    checkpoint: Checkpoint, device: torch.device, dtype: torch.dtype, quantised: bool
) -> tuple[Any, frozenset[int]]:
    """The model and the tokens that end its turn. It stays loaded until another is asked for."""
    form = checkpoint, device, dtype, quantised
    if form not in _loaded:
        unload()
        model = _read_weights(checkpoint, device, dtype).requires_grad_(False).to(device)
        if packs(checkpoint, device, dtype):
            fuse(model)
            pack(model, QuantisedLinear if quantised else PackedLinear)
        shipped = model.generation_config
        listed = shipped.eos_token_id
        ends = checkpoint.template.end_tokens() | set([listed] if isinstance(listed, int) else listed or [])
        # No top-k, top-p or penalty that the user did not ask for.
        model.generation_config = GenerationConfig()
        if checkpoint.config.is_encoder_decoder:
            model.generation_config.decoder_start_token_id = _decoder_start(shipped, model.config)
            model.generation_config.bos_token_id = shipped.forced_bos_token_id
        _loaded[form] = model, frozenset(ends)
    return _loaded[form]


def _decoder_start(shipped: Any, config: Any) -> int:
    known = [getattr(own, "decoder_start_token_id", None) for own in (shipped, config)]
    return next(token for token in [*known, shipped.bos_token_id, config.pad_token_id] if token is not None)


def unload() -> None:
    """Drop the loaded model, and give its memory back."""
    devices = [device for _, device, *_ in _loaded]
    _loaded.clear()
    gc.collect()
    for device in devices:
        release_memory(device)


def _read_weights(checkpoint: Checkpoint, device: torch.device, dtype: torch.dtype) -> Any:
    with without_loading_bar():
        return checkpoint.auto_class.from_pretrained(
            checkpoint.name,
            revision=checkpoint.revision,
            trust_remote_code=False,
            dtype=dtype,
            attn_implementation=IMPLEMENTATION if checkpoint.served_length(device) else None,
        )
