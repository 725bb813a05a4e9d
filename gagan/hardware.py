"""Choosing the device and the precision."""

import ctypes
import platform

import torch

from gagan.errors import InputError

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # From glibc's malloc.h.
KEPT_BYTES = 2**30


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


def reuse_freed_memory() -> None:
    """For a process that trains. glibc would hand back each step's tensors, and fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        for option in (M_TRIM_THRESHOLD, M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, KEPT_BYTES)


def describe_device(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return "Apple GPU" if device.type == "mps" else "CPU"
