"""The time to draw one frame on the CPU, and where it goes."""

import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch

import gagan

FRAMES = 300
STAGES = {
    "canvases": "Painting in the canonical frame",
    "painters": "Painting in the canonical frame",
    "attention": "Painting in the canonical frame",
    "repainters": "Painting in the canonical frame",
    "fine_canvas": "Painting in the canonical frame",
    "warp": "Rasterising the mesh",
    "finisher": "Finishing in the picture's frame",
    "inlay": "Finishing the inlay",
}


def main() -> None:
    model, spent = gagan.load(device="cpu"), defaultdict[str, float](float)
    faces = [model.sample(0, index) for index in range(FRAMES)]

    def timed(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def run(*inputs: object) -> Any:
            started, result = time.perf_counter(), function(*inputs)
            spent[stage] += 1000 * (time.perf_counter() - started) / FRAMES
            return result

        return run

    for name, stage in STAGES.items():
        part = model.generator.get_submodule(name)
        method = "locate" if name == "warp" else "forward"
        for module in part if isinstance(part, torch.nn.ModuleList) else [part]:
            setattr(module, method, timed(stage, getattr(module, method)))

    times = []
    for face in faces:
        started = time.perf_counter()
        model.render(face)
        times.append(1000 * (time.perf_counter() - started))
    print(f"{model.size} px on {torch.get_num_threads()} threads: median {statistics.median(times):.1f} ms")
    spent["The rest: linear layers, resampling, conversion"] = statistics.mean(times) - sum(spent.values())
    for stage, milliseconds in spent.items():
        print(f"  {milliseconds:5.1f} ms  {stage}")


if __name__ == "__main__":
    main()
