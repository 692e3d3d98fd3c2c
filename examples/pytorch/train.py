"""Builds extension.cu, and trains its layer in two processes, on GPUs if there are any."""

import tempfile
from datetime import timedelta
from pathlib import Path

import torch
from torch import distributed, multiprocessing
from torch.nn import functional
from torch.utils.cpp_extension import load

HERE = Path(__file__).resolve().parent
PROCESSES = 2


class Layer(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self) -> None:
        super().__init__()
        self.taps = torch.nn.Parameter(torch.zeros(3, 3, 3))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.ops.heddle_example.mix(x, self.taps, 1.0)


def in_pytorch(x: torch.Tensor, taps: torch.Tensor, gain: float) -> torch.Tensor:
    padded = functional.pad(x, (1, 1, 1, 1), mode="reflect")
    return x + gain * torch.tanh(functional.conv2d(padded, taps[:, None], groups=len(taps)))


def train(rank: int, library: str, meeting_place: str) -> None:
    """Each process sees some channels only, and learns the others from their shared gradients."""
    torch.ops.load_library(library)
    distributed.init_process_group(
        "gloo", meeting_place, timeout=timedelta(minutes=1), world_size=PROCESSES, rank=rank
    )
    gpus = torch.cuda.device_count()
    device = f"cuda:{rank % gpus}" if gpus else "cpu"
    wanted = torch.linspace(-0.2, 0.2, 27, device=device).view(3, 3, 3)
    seen = (torch.arange(3, device=device) % PROCESSES == rank).view(3, 1, 1)
    layer = Layer().to(device)
    model = torch.nn.parallel.DistributedDataParallel(layer)
    optimiser = torch.optim.SGD(model.parameters(), lr=2)
    for _ in range(100):
        x = torch.randn(4, 3, 16, 16, device=device) * seen
        optimiser.zero_grad()
        functional.mse_loss(model(x), in_pytorch(x, wanted, 1)).backward()
        optimiser.step()
    torch.testing.assert_close(layer.taps.detach(), wanted, rtol=0, atol=1e-3)
    print(f"{device}: process {rank} has learnt the whole filter")
    distributed.destroy_process_group()


def train_together(library: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        multiprocessing.spawn(train, (library, Path(folder, "meeting").as_uri()), PROCESSES)


if __name__ == "__main__":
    train_together(
        load(
            "heddle_example",
            [str(HERE / "extension.cu")],
            extra_include_paths=[str(HERE.parents[1] / root) for root in ("include", "kernels")],
            extra_cuda_cflags=["-std=c++20", "-O3"],
            is_python_module=False,
        )
    )
