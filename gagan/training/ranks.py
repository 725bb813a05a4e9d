"""The processes that `torchrun` starts. Without it there is one, and nothing here does anything."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta

import torch
import torch.distributed as dist
from torch import Tensor

PATIENCE = timedelta(hours=12)  # The others wait while the first prepares the data.


def rank() -> int:
    return int(os.environ.get("RANK", 0))


def count() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


@contextmanager
def joined(device: torch.device) -> Iterator[torch.device]:
    """Join the other ranks, and give this one's own device."""
    if count() == 1:
        yield device
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    dist.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo", timeout=PATIENCE)
    try:
        yield device
        dist.barrier()  # None leaves before the first has saved.
    finally:
        dist.destroy_process_group()


def from_first(*values: float) -> list[float]:
    """The first rank's values, once it gets here. Clocks and stop requests differ between ranks."""
    if count() == 1:
        return list(values)
    shared = torch.tensor(values, dtype=torch.float64)
    dist.broadcast(shared, 0)
    return shared.tolist()


def average_gradients(weights: Iterable[Tensor]) -> None:
    """One exchange for all. DDP's hooks would not tell a GAN's several backward passes apart."""
    gradients = [weight.grad for weight in weights if weight.grad is not None]
    if count() == 1 or not gradients:
        return
    flat = torch.cat([gradient.flatten() for gradient in gradients]) / count()
    dist.all_reduce(flat)
    for gradient, part in zip(gradients, flat.split([each.numel() for each in gradients]), strict=True):
        gradient.copy_(part.view(gradient.shape))
