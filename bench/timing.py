"""The one timer for heddle and its peers, and the turns that processes take on the GPU."""

import fcntl
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

BATCHES, SLOW_BATCHES, SLOW_SECONDS = 5, 3, 0.01
# A round takes milliseconds, so a passing disturbance can slow all of its batches.
MOST_ROUNDS, PAUSE_SECONDS, AGREEMENT = 5, 0.02, 1.03
# An event costs the stream a microsecond or two, which a batch spreads thin.
MOST_CALLS, BATCH_SECONDS = 8, 0.004
CYCLES_A_SECOND = 2e9


def microseconds(enqueue: Callable[[], object]) -> float:
    """The least median over batches of calls, from as many rounds as it takes for two to agree."""
    enqueue()
    torch.cuda.synchronize()
    start = time.perf_counter()
    enqueue()
    on_host = time.perf_counter() - start
    torch.cuda.synchronize()
    once = time.perf_counter() - start
    calls = max(1, min(int(BATCH_SECONDS / once), MOST_CALLS))
    head_start = min(2 * (calls + 1) * on_host + 5e-4, 0.02)

    def batch() -> float:
        first, last = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        torch.cuda._sleep(int(head_start * CYCLES_A_SECOND))  # until the host is ahead
        enqueue()
        first.record()
        for _ in range(calls):
            enqueue()
        last.record()
        last.synchronize()
        return float(1e3 * first.elapsed_time(last) / calls)

    def median_of(count: int) -> float:
        return statistics.median(batch() for _ in range(count))

    if once > SLOW_SECONDS:
        return median_of(SLOW_BATCHES)
    medians = [median_of(BATCHES)]
    for _ in range(MOST_ROUNDS - 1):
        time.sleep(PAUSE_SECONDS)
        medians = sorted([*medians, median_of(BATCHES)])
        if medians[1] <= AGREEMENT * medians[0]:
            break
    return medians[0]


class Turns:
    """A process launches nothing outside its turn, so whoever times or tunes has the GPU alone."""

    def __init__(self, lock: Path, *, on_gpu: bool) -> None:
        self.file = lock.open("w")
        self.on_gpu = on_gpu
        self.held = False

    @contextmanager
    def take(self) -> Iterator[None]:
        if self.held or not self.on_gpu:
            yield
            return
        fcntl.flock(self.file, fcntl.LOCK_EX)
        self.held = True
        try:
            yield
        finally:
            self.held = False
            try:
                torch.cuda.synchronize()
                torch.cuda.empty_cache()
            finally:
                fcntl.flock(self.file, fcntl.LOCK_UN)
