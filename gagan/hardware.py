"""Choosing the device and the precision."""

import torch

from gagan.errors import InputError


def choose_device(name: str | torch.device = "auto") -> torch.device:
    """The named device, or for "auto" the best one present: CUDA, then Apple, then the CPU."""
    present = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    kinds = [kind for kind, count in present.items() if count]
    if name == "auto":
        return torch.device(kinds[0])
    kind, _, index = str(name).partition(":")
    if kind not in kinds or (index and not (index.isdecimal() and int(index) < present[kind])):
        raise InputError(f"There is no device '{name}' here: choose from auto, {', '.join(kinds)}.")
    return torch.device(name)


def has_native_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 is slower than float32, so only hardware support counts."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return "Apple GPU" if device.type == "mps" else "CPU"
