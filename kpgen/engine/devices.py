"""The device to run on: whether it works, what it computes in, and how much memory it has."""

import logging
import re
import warnings
from collections.abc import Callable
from functools import cache

import psutil
import torch

from kpgen.engine.cpu.packing import can_pack, has_bfloat16_instructions
from kpgen.names import check_name

log = logging.getLogger(__name__)

CPU = torch.device("cpu")
# Only CUDA's allocator has an error class of its own. The CPU's, Apple's, cuBLAS and oneDNN have these words.
_NO_MEMORY = re.compile(r"out of memory|allocate memory|not enough memory|ALLOC_FAILED|bad_alloc")


def choose_device(device: str, needs: int | Callable[[torch.device], int] = 0) -> torch.device:
    """The device of that name, for weights that take `needs` bytes.

    `auto` is the CUDA GPU if that can run them. If not, it says why and is the CPU. A GPU that was
    asked for by name is refused instead. With `cpu`, CUDA is never touched.
    """
    if device == "cpu" or (device == "auto" and not torch.cuda.is_available()):
        return CPU
    chosen = torch.device(
        "cuda" if device == "auto" else check_name("device on this machine", device, _names())
    )
    if chosen.type != "cuda":
        return chosen
    fault = _fault(chosen) or _too_small(chosen, needs(chosen) if callable(needs) else needs)
    if fault and device != "auto":
        raise ValueError(f"the GPU {fault}. Pass device='cpu'.")
    if fault:
        _say_once(f"The GPU {fault}, so this run uses the CPU.")
    return CPU if fault else chosen


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        with torch.cuda.device(device):
            return torch.cuda.is_bf16_supported(including_emulation=False)
    if device.type == "mps":
        return torch.backends.mps.is_macos_or_newer(14, 0)
    return has_bfloat16_instructions() and can_pack(torch.bfloat16)


def limit_gpu(share: float) -> None:
    """Hold this process to `share` of its GPU's memory. For a worker's own process, not for a caller's."""
    if torch.cuda.is_available() and not _fault(torch.device("cuda")):
        torch.cuda.set_per_process_memory_fraction(float(share))


def free_memory(device: torch.device) -> int:
    """The bytes that this process may still take."""
    if device.type == "cpu":
        return psutil.virtual_memory().available
    release_memory(device)
    return min(torch.cuda.mem_get_info(device)[0], _allowance(device) - torch.cuda.memory_reserved(device))


def release_memory(device: torch.device) -> None:
    """Let other programs have the memory that torch holds for tensors that are gone."""
    if device.type != "cpu":
        torch.get_device_module(device).empty_cache()


def out_of_memory(error: BaseException) -> bool:
    """Whether an error says that memory ran out, on any device."""
    said = isinstance(error, RuntimeError) and bool(_NO_MEMORY.search(str(error)))
    return said or isinstance(error, torch.OutOfMemoryError | MemoryError)


def _names() -> list[str]:
    names = ["auto", "cpu", *(["mps"] if torch.backends.mps.is_available() else [])]
    if torch.cuda.is_available():
        names += ["cuda", *(f"cuda:{number}" for number in range(torch.cuda.device_count()))]
    return names


def _fault(gpu: torch.device) -> str:
    """Why a GPU computes nothing, if so. Trying is the only sure test of a driver and torch's kernels."""
    try:
        # Torch's own warning about such a GPU takes a screen.
        with warnings.catch_warnings(action="ignore"):
            torch.ones(1, device=gpu).add(1).item()
    except Exception as error:  # starting CUDA fails with several unrelated classes
        reason = str(error).strip().partition("\n")[0]
        return "has no free memory" if out_of_memory(error) else f"does not work with this torch ({reason})"
    return ""


def _too_small(gpu: torch.device, needs: int) -> str:
    """By all its memory and not what is free now, so that a busy GPU's stored samples are still found."""
    has = _allowance(gpu)
    return f"has {has / 1e9:.3g} GB for weights that take {needs / 1e9:.3g} GB" if needs > has else ""


def _allowance(gpu: torch.device) -> int:
    share = torch.cuda.get_per_process_memory_fraction(gpu.index)
    return int(share * torch.cuda.get_device_properties(gpu).total_memory)


@cache
def _say_once(message: str) -> None:
    """A job chooses its device again for every batch."""
    log.warning(message)
