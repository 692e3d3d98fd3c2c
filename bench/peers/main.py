"""Times the given rows with PyTorch, and prints lines of "ROW PEER MICROSECONDS".

Each row that is compiled gets a process of its own, so that rows compile side by side and a failure
loses only what that row had left to do.
"""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

WORKER = Path(__file__).with_name("worker.py")
WORKER_SECONDS = 240
WORKER_GPU_BYTES = 4 << 30  # a row's tensors, their temporaries and a CUDA context

# The workers already fill the cores, so they start no pools of their own.
WORKER_ENVIRONMENT = {"TORCHINDUCTOR_COMPILE_THREADS": "1", "OMP_NUM_THREADS": "1"}


def note(message: str) -> None:
    print(f"peers: {message}", file=sys.stderr)


def time_rows(rows: list[str], lock_file: str) -> None:
    """Runs a worker, which prints its times straight to standard output."""
    try:
        subprocess.run(
            [sys.executable, WORKER, lock_file, *rows],
            env=os.environ | WORKER_ENVIRONMENT,
            stderr=subprocess.PIPE,
            text=True,
            timeout=WORKER_SECONDS,
            check=True,
        )
    except subprocess.TimeoutExpired:
        note(f"{rows[0]} was stopped after {WORKER_SECONDS} s")
    except subprocess.CalledProcessError as failure:
        ending = "\n".join(failure.stderr.strip().splitlines()[-5:])
        note(f"{rows[0]} failed with exit status {failure.returncode}:\n{ending}")


def main(rows: list[str]) -> None:
    if find_spec("torch") is None:
        note("left out, because python3 has no PyTorch")
        return

    import torch
    from layers import LAYERS
    from rows import ROWS

    if not torch.cuda.is_available():
        note("left out, because PyTorch finds no GPU")
        return

    rows = [row for row in rows if row in ROWS]
    shares = [[row for row in rows if row in LAYERS], *([r] for r in rows if r not in LAYERS)]
    room = torch.cuda.get_device_properties(0).total_memory // WORKER_GPU_BYTES
    workers = max(1, min(len(os.sched_getaffinity(0)), room))
    note(f"timing {len(rows)} rows with PyTorch {torch.__version__}")
    with tempfile.NamedTemporaryFile() as lock, ThreadPoolExecutor(workers) as pool:
        list(pool.map(lambda share: time_rows(share, lock.name), filter(None, shares)))


if __name__ == "__main__":
    main(sys.argv[1:])
