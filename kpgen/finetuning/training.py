"""LoRA (Hu et al. 2022) by peft and transformers' Trainer, on prompts and answers that are already tokens."""

import json
import logging
import math
import os
import random
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate.state import AcceleratorState, GradientState, PartialState
from peft import LoraConfig, get_peft_model
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainingArguments, set_seed
from transformers.pytorch_utils import Conv1D

from kpgen.engine.checkpoint import Checkpoint, choose_dtype
from kpgen.engine.devices import choose_device, out_of_memory
from kpgen.engine.hub import without_loading_bar

IGNORED = -100  # the label of a token that is not learned
CHECKPOINT_SECONDS = 60
WARMUP = 0.05  # of the steps


def training_device(device: str, base: Checkpoint) -> torch.device:
    if getattr(base.config, "quantization_config", None):
        raise ValueError(f"{base.name} is quantised, so LoRA cannot be merged into it. Name its original.")
    chosen = choose_device(device, lambda gpu: base.weight_bytes(_precision(base, gpu)))
    if chosen.index:
        raise ValueError(
            f"training uses the first GPU. For {device}, set CUDA_VISIBLE_DEVICES={chosen.index}."
        )
    return chosen


def train(
    base: Checkpoint,
    pairs: Sequence[tuple[np.ndarray, np.ndarray]],
    checkpoints: Path,
    device: torch.device,
    place: Path,
    progress: bool,
    *,
    epochs: int,
    rank: int,
    layers: float,
    batch_size: int,
    learning_rate: float,
    seed: int,
) -> None:
    """Train from the last of the `checkpoints`, and save the merged model and its tokenizer in `place`."""
    causal, on_cpu = not base.config.is_encoder_decoder, device.type == "cpu"
    with _process_left_alone(device), tqdm(desc="Training", unit=" steps", disable=not progress) as bar:
        with without_loading_bar():
            model = base.auto_class.from_pretrained(
                base.name, revision=base.revision, trust_remote_code=False, dtype=_precision(base, device)
            )
        trims = causal and "logits_to_keep" in signature(model.forward).parameters
        use_cache = getattr(model.config, "use_cache", True)
        arguments = _OneDevice(
            output_dir=str(checkpoints),
            num_train_epochs=epochs,
            learning_rate=learning_rate,
            warmup_steps=WARMUP,
            # One document keeps a CPU busy and needs no padding. A GPU takes a batch of similar lengths.
            per_device_train_batch_size=1 if on_cpu else batch_size,
            gradient_accumulation_steps=batch_size if on_cpu else 1,
            train_sampling_strategy="random" if on_cpu else "group_by_length",
            use_cpu=on_cpu,
            dataloader_pin_memory=False,
            remove_unused_columns=False,
            save_steps=10**9,  # `_Watch` saves by the clock
            save_total_limit=2,
            logging_steps=1,
            logging_nan_inf_filter=False,
            disable_tqdm=True,
            report_to="none",
            seed=seed,
        )
        set_seed(seed)
        lora = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=adapted_layers(model, layers))
        adapted = get_peft_model(model, lora)
        trainer = Trainer(
            adapted,
            arguments,
            data_collator=partial(batch_of, trims=trims),
            train_dataset=[example(*pair, causal) for pair in pairs],
            callbacks=[_Watch(bar)],
        )
        trainer.remove_callback(PrinterCallback)
        try:
            trainer.train(resume_from_checkpoint=_last_complete(checkpoints))
        except (RuntimeError, MemoryError) as error:
            if not out_of_memory(error):
                raise
            raise OSError(
                f"{device} has too little memory to train {base.name}. Lower batch_size or max_length."
            ) from None
        merged: Any = adapted.merge_and_unload()
        merged.config.use_cache = use_cache  # which the Trainer switches off
        with without_loading_bar():
            merged.save_pretrained(place)
        base.template.tokenizer.save_pretrained(place)


def adapted_layers(model: Any, share: float) -> list[str]:
    """The names of the last `share` of the linear layers. The backward pass stops at the first of them."""
    head = model.get_output_embeddings()
    names = [
        name
        for name, layer in model.named_modules()
        if isinstance(layer, torch.nn.Linear | Conv1D) and layer is not head
    ]
    return names[-math.ceil(share * len(names)) :]


def example(prompt: np.ndarray, answer: np.ndarray, causal: bool) -> dict[str, np.ndarray]:
    """Only the answer is learned."""
    if not causal:
        return {"input_ids": prompt, "labels": answer}
    return {"input_ids": np.r_[prompt, answer], "labels": np.r_[np.full_like(prompt, IGNORED), answer]}


def batch_of(examples: list[dict[str, np.ndarray]], trims: bool) -> dict[str, Any]:
    """Padded examples. If it `trims`, no logits are computed before the first answer: they are costly."""
    tokens, labels = ([torch.from_numpy(one[name]).long() for one in examples] for name in examples[0])
    batch: dict[str, Any] = {
        "input_ids": pad_sequence(tokens, batch_first=True),
        "attention_mask": pad_sequence([torch.ones_like(one) for one in tokens], batch_first=True),
        "labels": pad_sequence(labels, batch_first=True, padding_value=IGNORED),
    }
    if trims:
        first = int((batch["labels"] != IGNORED).any(dim=0).nonzero()[0])
        batch["labels"] = batch["labels"][:, first - 1 :]  # the token before an answer predicts its first
        batch["logits_to_keep"] = batch["labels"].shape[1]
    return batch


def _precision(base: Checkpoint, device: torch.device) -> torch.dtype:
    dtype = choose_dtype("auto", base, device)
    return torch.float32 if dtype == torch.float16 else dtype  # gradients underflow in float16


class _OneDevice(TrainingArguments):
    @property
    def n_gpu(self) -> int:
        """With several GPUs in sight, the Trainer would multiply the batch by their number."""
        return min(1, super().n_gpu)


class _Watch(TrainerCallback):
    """Shows the progress, and asks for a checkpoint every minute."""

    def __init__(self, bar: tqdm) -> None:
        self.bar, self.saved = bar, time.monotonic()

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.bar.reset(total=state.max_steps)
        self.bar.n = self.bar.initial = self.bar.last_print_n = state.global_step

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.bar.update()
        if time.monotonic() - self.saved >= CHECKPOINT_SECONDS:
            control.should_save, self.saved = True, time.monotonic()

    def on_log(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        if (loss := given["logs"].get("loss")) is not None:
            if not math.isfinite(loss):
                raise ValueError("training diverged: the loss is not a number. Lower learning_rate.")
            self.bar.set_postfix(loss=f"{loss:.2f}", refresh=False)


def _last_complete(checkpoints: Path) -> str | None:
    """The newest checkpoint that was saved to the end. The Trainer writes its state last."""
    steps = {}
    for state in checkpoints.glob("checkpoint-*/trainer_state.json"):
        with suppress(ValueError):
            steps[json.loads(state.read_bytes())["global_step"]] = str(state.parent)
    return steps[max(steps)] if steps else None


@contextmanager
def _process_left_alone(device: torch.device) -> Iterator[None]:
    """The Trainer seeds every generator, and sets the log level, the environment and accelerate's state."""
    logger = logging.getLogger("transformers")
    level, python, numpy = logger.level, random.getstate(), np.random.get_state()
    states = [kind._shared_state for kind in (AcceleratorState, GradientState, PartialState)]
    before = [(state, dict(state)) for state in (os.environ, *states)]
    gpus = range(torch.cuda.device_count()) if device.type == "cuda" or torch.cuda.is_initialized() else []
    try:
        with torch.random.fork_rng(gpus, device_type="cuda"), warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="peft")  # on layers that it has already adapted to
            yield
    finally:
        logger.setLevel(level)
        random.setstate(python)
        np.random.set_state(numpy)
        for state, values in before:
            for name in state.keys() - values.keys():
                del state[name]
            state.update(values)
