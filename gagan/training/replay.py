"""Taking a step. On CUDA, each kind of step is recorded once, and its thousands of kernels replayed."""

from collections import Counter

import torch
from torch import Tensor

from gagan.training import ranks
from gagan.training.examples import Batch
from gagan.training.method import Method, Terms

REHEARSALS = 2  # Optimisers make their state, and cuDNN chooses its kernels, before a recording.


class Stepper:
    def __init__(self, method: Method):
        self.method = method
        self.taken: Counter[Terms] = Counter()

    def is_rehearsing(self, terms: Terms) -> bool:
        """Whether such a step would now be slowed by work that is done once."""
        return self.method.settings.compile and not self.taken[terms]

    def __call__(self, batch: Batch, terms: Terms) -> dict[str, Tensor]:
        self.taken[terms] += 1
        self.method.zero_grad()
        return {name: loss.detach() for name, loss in self.method.step(batch, terms).items()}


class GraphStepper(Stepper):
    def __init__(self, method: Method):
        super().__init__(method)
        self.stream = torch.cuda.Stream()
        # Recordings can share their memory, since only cloned losses outlast a replay.
        self.pool = torch.cuda.graph_pool_handle()
        self.recordings: dict[Terms, tuple[torch.cuda.CUDAGraph, Batch, dict[str, Tensor]]] = {}

    def is_rehearsing(self, terms: Terms) -> bool:
        return terms not in self.recordings

    def __call__(self, batch: Batch, terms: Terms) -> dict[str, Tensor]:
        if self.taken[terms] < REHEARSALS:
            torch.cuda.synchronize()
            with torch.cuda.stream(self.stream):
                losses = super().__call__(batch, terms)
            torch.cuda.synchronize()
            return losses
        if terms not in self.recordings:
            graph, inputs = torch.cuda.CUDAGraph(), Batch(*(part.clone() for part in batch))
            with torch.cuda.graph(graph, self.pool, self.stream):
                self.recordings[terms] = graph, inputs, super().__call__(inputs, terms)
        graph, inputs, losses = self.recordings[terms]
        for recorded, part in zip(inputs, batch, strict=True):
            recorded.copy_(part)
        graph.replay()
        return {name: loss.clone() for name, loss in losses.items()}


def stepper_for(method: Method) -> Stepper:
    recordable = method.device.type == "cuda" and ranks.count() == 1 and method.settings.cuda_graphs
    return GraphStepper(method) if recordable else Stepper(method)
