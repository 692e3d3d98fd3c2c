"""Times rows with PyTorch, eager and then compiled: `worker.py LOCK_FILE ROW...`.

Many workers compile at once, but take turns on the GPU by locking the file.
"""

import fcntl
import statistics
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import torch
from layers import LAYERS
from rows import ROWS

# As in the harness's timer.
BATCH_COUNT = 15
BATCH_CALLS = 8
HEAD_START_CYCLES = 10_000_000

# Beside a call this long an event costs nothing, and batches would only keep other workers waiting.
SLOW_MICROSECONDS = 2000


def time_batches(enqueue: Callable[[], object], count: int, calls: int) -> float:
    """Microseconds a call: the median over back-to-back batches, after one more to warm up."""
    events = [torch.cuda.Event(enable_timing=True) for _ in range(count + 1)]
    torch.cuda._sleep(HEAD_START_CYCLES)
    for end_of_batch in events:
        for _ in range(calls):
            enqueue()
        end_of_batch.record()
    torch.cuda.synchronize()
    milliseconds: list[float] = [start.elapsed_time(end) for start, end in pairwise(events)]
    return 1e3 * statistics.median(milliseconds) / calls


def median_microseconds(enqueue: Callable[[], object]) -> float:
    slow = time_batches(enqueue, 3, 1) > SLOW_MICROSECONDS
    return time_batches(enqueue, BATCH_COUNT, 1 if slow else BATCH_CALLS)


@contextmanager
def turn_on_gpu(lock_file: Path) -> Iterator[None]:
    with lock_file.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
        torch.cuda.synchronize()


def main(row: str, lock_file: Path) -> None:
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False  # the rows are float-accurate
    function, arguments = ROWS[row]()

    with turn_on_gpu(lock_file):
        print(row, "eager", median_microseconds(lambda: function(*arguments)), flush=True)
        torch.cuda.empty_cache()  # cuDNN's search leaves large workspaces behind
    if row in LAYERS:
        return

    # The compiler tunes its kernels by timing them, so those timings must take turns too.
    from torch._inductor.runtime.benchmarking import benchmarker

    benchmarker.benchmark_gpu = turn_on_gpu(lock_file)(benchmarker.benchmark_gpu)
    compiled = torch.compile(function, dynamic=False, options={"coordinate_descent_tuning": True})
    compiled(*arguments)
    with turn_on_gpu(lock_file):
        print(row, "compile", median_microseconds(lambda: compiled(*arguments)), flush=True)


if __name__ == "__main__":
    for name in sys.argv[2:]:
        main(name, Path(sys.argv[1]))
