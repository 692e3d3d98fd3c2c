"""A job's peer: eager, deterministic, compiled, in a CUDA graph, and with CV-CUDA."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import torch
from torch import Tensor

from bench.data import arguments_for, checked, tolerance_of, whole_peer
from bench.spec import SLICES, Job, Peer
from bench.timing import Turns, microseconds

# The compiler tries several shapes of each kernel, at its first call. It may not time anything
# while it compiles, as it would for padding, or trust what another run has tuned.
COMPILER_OPTIONS: dict[str, int] = {
    "max_autotune_pointwise": True,
    "autotune_local_cache": False,
    "shape_padding": False,
}

# Enough to show that a peer does the same job, however it rounds.
PEER_TOLERANCE = 3e-2


def cudnn_for(job: Job) -> AbstractContextManager[None]:
    """It tunes, and is as accurate as the row."""
    flags: AbstractContextManager[None] = torch.backends.cudnn.flags(
        enabled=True, benchmark=True, allow_tf32=job.unit == "tf32"
    )
    return flags


def timed(job: Job, peer: Peer, arguments: Sequence[Tensor], wanted: Sequence[Tensor]) -> float:
    with cudnn_for(job):
        results = peer(*arguments)
        if job.reference is None:
            checked(job, results, wanted, max(PEER_TOLERANCE, tolerance_of(job)))
        del results
        if not job.graph:
            return microseconds(lambda: peer(*arguments))
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            peer(*arguments)
        return microseconds(graph.replay)


def compiled(job: Job, turns: Turns) -> Peer:
    """Its first call compiles without the GPU, and then waits for a turn in which to tune."""

    def backend(module: torch.fx.GraphModule, examples: list[Tensor]) -> Callable[..., object]:
        function = torch._inductor.compile(module, examples, COMPILER_OPTIONS | job.tuning)

        def in_turn(*arguments: Tensor) -> object:
            with turns.take():
                return function(*arguments)

        return in_turn

    torch.compiler.reset()
    result: Peer = torch.compile(whole_peer(job), backend=backend, fullgraph=True, dynamic=False)
    return result


def time_eager(job: Job, inputs: Sequence[Tensor], wanted: Sequence[Tensor], turns: Turns) -> float:
    with turns.take():
        return timed(job, whole_peer(job), arguments_for(job, inputs), wanted)


def time_deterministic(
    job: Job, inputs: Sequence[Tensor], wanted: Sequence[Tensor], turns: Turns
) -> float | None:
    """For scatters, where PyTorch has such a mode."""
    if not job.sorts:
        return None
    torch.use_deterministic_algorithms(True)
    settings: Any = import_module("torch.utils.deterministic")
    settings.fill_uninitialized_memory = False
    try:
        return time_eager(job, inputs, wanted, turns)
    except RuntimeError as problem:
        if "does not have a deterministic implementation" in str(problem):
            return None
        raise
    finally:
        torch.use_deterministic_algorithms(False)


def time_compiled(
    job: Job, inputs: Sequence[Tensor], wanted: Sequence[Tensor], turns: Turns
) -> float | None:
    if not job.compiles:
        return None
    with turns.take():
        arguments = arguments_for(job, inputs)
    times = []
    for slices in [False, True] if job.both_ways else [True]:
        SLICES.allowed = slices
        peer = compiled(job, turns)
        with cudnn_for(job):
            peer(*arguments)
        with turns.take():
            times.append(timed(job, peer, arguments, wanted))
    return min(times)


def time_cvcuda(
    job: Job, inputs: Sequence[Tensor], wanted: Sequence[Tensor], turns: Turns
) -> float | None:
    """Its conventions differ, so it is not checked."""
    if job.cvcuda is None or find_spec("cvcuda") is None:
        return None
    with turns.take():
        library: Any = import_module("cvcuda")
        out = torch.empty(wanted[0].shape, dtype=inputs[0].dtype, device=inputs[0].device)
        with library.as_stream(torch.cuda.current_stream()):
            return microseconds(job.cvcuda(library, out, *inputs))


PEERS = {
    "eager": time_eager,
    "deterministic": time_deterministic,
    "compile": time_compiled,
    "CV-CUDA": time_cvcuda,
}
