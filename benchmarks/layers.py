"""The PyTorch layers, forward and backward, against broadcasting, tropical-gemm and kornia."""

import os
import tracemalloc
from collections.abc import Iterator
from functools import partial
from itertools import accumulate

import torch
from torch import Tensor

from benchmarks import layers_gpu, layers_mnist
from benchmarks.harness import Figure, best_seconds
from benchmarks.layers_plain import Step, broadcast, steps
from dendril import nn
from dendril.kernels.threads import thread_count

SIZES = 2048, 1024, 512, 256, 128, 64
IMAGES = 8, 16, 64, 64


def figures() -> Iterator[Figure]:
    os.environ["RAYON_NUM_THREADS"] = str(thread_count())
    torch.set_num_threads(thread_count())
    torch.manual_seed(0)
    yield from _max_plus()
    yield from _products()
    yield from _dendritic()
    yield from _dilation()
    yield from layers_mnist.figures()
    if torch.cuda.is_available():
        yield from layers_gpu.figures()


def _race(work: str, target: float | None, ours: Step, *peers: Step, detail: str = "") -> Figure:
    """Each gets a run of calls, as in training, since the other's idle threads spin a while."""
    first = best_seconds(ours, *peers, rounds=1)
    runs, rounds = [max(1, int(0.05 / seconds)) for seconds in first], 3 if sum(first) > 0.5 else 9
    times = [
        [best_seconds(step, rounds=run)[0] for step, run in zip([ours, *peers], runs, strict=True)]
        for _ in range(rounds)
    ]
    seconds, *others = map(min, zip(*times, strict=True))
    detail = f"{1e3 * seconds:.3g} against {1e3 * min(others):.3g} ms{detail}"
    return Figure(work, min(others) / seconds, "×", ">=" if target else "", target or 0, detail)


def _peak_bytes(step: Step) -> int:
    """PyTorch's peak and NumPy's, added. Both include the result and the gradients."""
    tracemalloc.start()
    step()
    in_numpy = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    with torch.profiler.profile(profile_memory=True) as profile:
        step()
    events = [e for e in profile.profiler.kineto_results.events() if e.name() == "[memory]"]
    changes = [event.nbytes() for event in sorted(events, key=lambda event: event.start_ns())]
    return in_numpy + max(accumulate(changes, initial=0))


def _max_plus() -> Iterator[Figure]:
    from tropical_gemm.pytorch import tropical_maxplus_matmul

    layer, x = nn.MaxPlus(700, 450), torch.randn(300, 700, requires_grad=True)
    ours, plain, tropical = steps(
        [x, layer.weight],
        partial(layer, x),
        partial(broadcast, layer, x),
        lambda: tropical_maxplus_matmul(x, layer.weight.T),
    )
    work = "MaxPlus(700, 450), batch 300"
    yield _race(f"{work}, against broadcasting", 20, ours, plain)
    mine, theirs = _peak_bytes(ours), _peak_bytes(plain)
    detail = f"{mine / 1e6:.1f} against {theirs / 1e6:.0f} MB"
    yield Figure(f"{work}, less memory by", theirs / mine, "×", ">=", 20, detail)
    yield _race(f"{work}, against tropical-gemm", 2, ours, tropical)

    layer.temperature = 0.3
    soft = steps([x, layer.weight], partial(layer, x), partial(broadcast, layer, x, 0.3))
    yield _race(f"{work}, soft, against broadcasting", None, *soft)


def _products() -> Iterator[Figure]:
    from tropical_gemm.pytorch import tropical_maxplus_matmul

    def both(A: Tensor, B: Tensor) -> list[Step]:
        calls = (partial(call, A, B) for call in (nn.max_product, tropical_maxplus_matmul))
        return steps([A.requires_grad_(), B.requires_grad_()], *calls)

    for size in SIZES:
        work = f"Max product of {size}³, against tropical-gemm"
        yield _race(work, 2 if size >= 256 else 1, *both(*torch.randn(2, size, size)))
    for size in 1024, 256:
        A, B = torch.randn(2, size, size)
        work = f"The same of {size}³, with columns far apart"
        yield _race(work, None, *both(A.clone(), B + 10 * torch.randn(size)))
        # Where A is large B is small, so no term can be passed over.
        work, trend = f"The same of {size}³, on the worst data", 10 * torch.randn(size)
        yield _race(work, None, *both(A / 20 + trend, B - trend[:, None]))


def _dendritic() -> Iterator[Figure]:
    layer, x = nn.Dendritic(784, 10, dendrites=8), torch.randn(256, 784, requires_grad=True)
    compiled = torch.compile(broadcast, dynamic=False)
    for name, temperature, target in ("", 0.0, 3), ("soft, ", 0.3, None):
        layer.temperature = temperature
        peer = partial(compiled, layer, x, temperature)
        work = f"Dendritic(784, 10, 8), batch 256, {name}against compiled"
        yield _race(work, target, *steps([x, *layer.parameters()], partial(layer, x), peer))


def _dilation() -> Iterator[Figure]:
    from kornia.morphology import dilation

    x, weight = (torch.randn(shape, requires_grad=True) for shape in (IMAGES, (5, 5)))

    def unfolded() -> Tensor:
        padded = torch.nn.functional.pad(x, [2] * 4, value=-torch.inf)
        terms = padded.unfold(2, 5, 1).unfold(3, 5, 1) + weight.flip(0, 1)
        return terms.flatten(-2).max(-1).values

    engines = [
        partial(dilation, x, torch.ones(5, 5), weight, engine=engine)
        for engine in ("unfold", "shift", "convolution")
    ]
    calls = steps([x, weight], partial(nn.dilation2d, x, weight, padding=2), unfolded, *engines)
    detail = f"; {IMAGES}, the best of unfold and kornia's three engines"
    yield _race("5 × 5 dilation, against kornia or unfold", 5, *calls, detail=detail)
