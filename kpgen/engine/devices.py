"""The device to run on, and whether it computes in bfloat16."""

import torch

from kpgen.engine.cpu.packing import can_pack
from kpgen.names import named


def choose_device(device: str) -> torch.device:
    if device == "auto":
        device = "cuda" if torch.cuda.is_available() else "cpu"
    devices = ["cpu", *(["cuda"] if torch.cuda.is_available() else [])]
    devices += [f"cuda:{i}" for i in range(torch.cuda.device_count())]
    return named("device on this machine", device, {name: torch.device(name) for name in devices})


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported() and can_pack(torch.bfloat16)
