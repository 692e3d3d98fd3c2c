"""Checks the extension against PyTorch, and trains it in two processes.

It uses a GPU too if there is one.
"""

import tempfile
from datetime import timedelta
from pathlib import Path

import torch
from mixing import mix
from torch import distributed, multiprocessing
from torch.nn import functional

PROCESSES = 2
TOLERANCES = {torch.float64: 1e-12, torch.float32: 1e-5, torch.float16: 2e-3}


def in_pytorch(x: torch.Tensor, taps: torch.Tensor) -> torch.Tensor:
    padded = functional.pad(x, (1, 1, 1, 1), mode="reflect")
    return torch.tanh(functional.conv2d(padded, taps[:, None], groups=len(taps))) + x


def check_values(device: str) -> None:
    x = torch.randn(2, 3, 7, 5, dtype=torch.float64, device=device).transpose(2, 3)
    taps = torch.randn(3, 3, 3, dtype=torch.float64, device=device)
    for dtype, tolerance in TOLERANCES.items():
        operands = x.to(dtype), taps.to(dtype)
        expected = in_pytorch(*(t.double() for t in operands))
        torch.testing.assert_close(
            mix(*operands).double(), expected, rtol=tolerance, atol=tolerance
        )
    torch.autograd.gradcheck(mix, (x.requires_grad_(), taps.requires_grad_()))
    print(f"{device}: the values are PyTorch's, and gradcheck passes")


def check_stream() -> None:
    """On any other stream the layer would read its input before that is written."""
    x, taps = torch.zeros(2, 3, 8, 8, device="cuda"), torch.ones(3, 3, 3, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(100_000_000)
        x.fill_(0.1)
        torch.testing.assert_close(mix(x, taps), in_pytorch(x.double(), taps.double()).float())
    print("cuda: it runs on the current stream")


class Layer(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self) -> None:
        super().__init__()
        self.taps = torch.nn.Parameter(torch.zeros(3, 3, 3))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return mix(x, self.taps)


def train(rank: int, meeting_place: str) -> None:
    """Each process sees one channel only, so it learns the other from their shared gradients."""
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
        functional.mse_loss(model(x), in_pytorch(x, wanted)).backward()
        optimiser.step()
    torch.testing.assert_close(layer.taps.detach(), wanted, rtol=0, atol=1e-3)
    print(f"{device}: process {rank} has learnt the whole filter")
    distributed.destroy_process_group()


def main() -> None:
    check_values("cpu")
    if torch.cuda.is_available():
        check_values("cuda")
        check_stream()
    with tempfile.TemporaryDirectory() as folder:
        multiprocessing.spawn(train, (Path(folder, "meeting").as_uri(),), PROCESSES)


if __name__ == "__main__":
    main()
