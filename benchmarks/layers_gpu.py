"""The layers on a GPU, forward and backward, against broadcasting, both plain and compiled.

`python -m benchmarks.layers_gpu` runs it alone.
"""

import statistics
import time
from collections.abc import Iterator
from functools import partial

import torch

from benchmarks.harness import Figure
from benchmarks.layers_plain import Step, broadcast, steps
from dendril import nn

CASES = [  # a layer, and the shape of its input
    (partial(nn.MaxPlus, 64, 64), (64, 64)),
    (partial(nn.MaxPlus, 700, 450), (300, 700)),
    (partial(nn.MaxPlus, 1024, 1024), (1024, 1024)),
    (partial(nn.MaxPlus, 1024, 1024, temperature=0.3), (1024, 1024)),
    (partial(nn.Dendritic, 784, 10, 8), (256, 784)),
    (partial(nn.Dendritic, 784, 100, 8), (1024, 784)),
    (partial(nn.Dendritic, 784, 100, 8, "box"), (1024, 784)),
    (partial(nn.Dilation2d, 16, 5, padding=2), (8, 16, 64, 64)),
    (partial(nn.Dilation2d, 64, 5, padding=2), (32, 64, 128, 128)),
    (partial(nn.Dilation2d, 64, 5, padding=2, temperature=0.3), (32, 64, 128, 128)),
    (partial(nn.Dilation2d, 64, 3, stride=2, padding=1), (32, 64, 128, 128)),
]


def figures(cases: list = CASES) -> Iterator[Figure]:
    for make, shape in cases:
        torch.compiler.reset()
        layer, x = make(device="cuda"), torch.randn(shape, device="cuda", requires_grad=True)
        forms = broadcast, torch.compile(broadcast, dynamic=False)
        peers = (partial(form, layer, x, layer.temperature) for form in forms)
        calls = steps([x, *layer.parameters()], partial(layer, x), *peers)
        times, peaks = list(map(milliseconds, calls)), list(map(_peak_megabytes, calls))
        detail = "{:.3g} against {:.3g} ms, or {:.3g} compiled; {:.0f}, {:.0f} and {:.0f} MB"
        work = f"{layer}, {shape}, on {torch.cuda.get_device_name()}"
        yield Figure(work, times[1] / times[0], "×", detail=detail.format(*times, *peaks))


def milliseconds(step: Step) -> float:
    """The median of 7 runs of 10 steps by the host's clock, so that launching counts."""
    runs = []
    for _ in range(7):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(10):
            step()
        torch.cuda.synchronize()
        runs.append(100 * (time.perf_counter() - start))
    return statistics.median(runs)


def _peak_megabytes(step: Step) -> float:
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    step()
    return (torch.cuda.max_memory_allocated() - before) / 1e6


if __name__ == "__main__":
    for figure in figures():
        print(figure, flush=True)
