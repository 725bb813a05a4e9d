"""Muon (Jordan et al., 2024): momentum whose matrix is made orthogonal before each step.

torch's own takes no convolution kernels, and always works in bfloat16, which most CPUs only emulate.
"""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor, nn

from gagan.hardware import has_native_bfloat16

NEWTON_SCHULZ, ITERATIONS = (3.4445, -4.7750, 2.0315), 5
ADAM_RMS = 0.2  # Steps are scaled to the size of Adam's, so that both can share a rate.


class Muon(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[Tensor], lr: float, momentum: float, weight_decay: float):
        group = {"params": list(parameters)}  # As a group it may be empty, as it is for a very thin network.
        super().__init__([group], {"lr": lr, "momentum": momentum, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        [group] = self.param_groups
        if not (weights := group["params"]):
            return
        for weight in weights:
            if not self.state[weight]:
                self.state[weight]["average"] = torch.zeros_like(weight)
        # On a GPU, each of these is one kernel for all the weights.
        gradients = [weight.grad for weight in weights]
        averages = [self.state[weight]["average"] for weight in weights]
        torch._foreach_lerp_(averages, gradients, 1 - group["momentum"])
        aheads = torch._foreach_lerp(gradients, averages, group["momentum"])
        torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])

        alike = defaultdict(list)
        for weight, ahead in zip(weights, aheads, strict=True):
            # Kernels lie with their channels last, so in this order they are matrices without a copy.
            alike[weight.shape].append((weight.movedim(1, -1), ahead.movedim(1, -1).flatten(1)))
        for pairs in alike.values():
            kernels, matrices = zip(*pairs, strict=True)
            rate = group["lr"] * (ADAM_RMS * max(matrices[0].shape) ** 0.5)
            changes = rate * orthogonalised(torch.stack(matrices))
            torch._foreach_sub_(kernels, changes.reshape(-1, *kernels[0].shape).unbind())


def muon_and_adam(
    network: nn.Module, matrices: list[Tensor], rate: float, adam_gain: float
) -> list[torch.optim.Optimizer]:
    """The optimisers of one of a GAN's players."""
    return [
        Muon(matrices, rate, momentum=0.8, weight_decay=0.05),
        torch.optim.Adam(other_weights(network, matrices), adam_gain * rate, (0.5, 0.99), fused=True),
    ]


def other_weights(network: nn.Module, matrices: list[Tensor]) -> list[Tensor]:
    """Those that Muon leaves to Adam."""
    return [weight for weight in network.parameters() if not any(weight is matrix for matrix in matrices)]


def orthogonalised(matrices: Tensor) -> Tensor:
    """Matrices (B, rows, columns) with their singular values pushed to about 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    a, b, c = NEWTON_SCHULZ
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    if has_native_bfloat16(matrices.device):
        rounded = matrices.bfloat16()
        for _ in range(ITERATIONS):
            gram = rounded @ rounded.mT
            rounded = rounded.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), rounded, beta=a)
        return rounded.float()
    # Iterating on the small Gram matrix touches the wide one only twice, but needs float32.
    gram = matrices @ matrices.mT
    diagonal = a * torch.eye(gram.shape[1], device=gram.device)
    transform = factor = torch.baddbmm(diagonal.add(gram, alpha=b), gram, gram, alpha=c)
    for _ in range(ITERATIONS - 1):
        gram = factor @ gram @ factor
        factor = torch.baddbmm(diagonal.add(gram, alpha=b), gram, gram, alpha=c)
        transform = factor @ transform
    return transform @ matrices
