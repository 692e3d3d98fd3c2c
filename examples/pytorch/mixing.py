"""The layer of layer.hpp as a PyTorch function. Importing this builds the extension, once."""

from pathlib import Path
from typing import Any

import torch
from torch.utils.cpp_extension import load

HERE = Path(__file__).resolve().parent

load(
    "heddle_example",
    [str(HERE / "extension.cu")],
    extra_include_paths=[str(HERE.parents[1] / root) for root in ("include", "kernels")],
    extra_cuda_cflags=["-std=c++20", "-O3"],
    is_python_module=False,
)


def save_operands(ctx: Any, inputs: tuple[torch.Tensor, ...], output: torch.Tensor) -> None:  # noqa: ANN401
    ctx.save_for_backward(*inputs)


def gradients(ctx: Any, dy: torch.Tensor) -> tuple[torch.Tensor, ...]:  # noqa: ANN401
    return tuple(torch.ops.heddle_example.backward(*ctx.saved_tensors, dy))


torch.library.register_autograd("heddle_example::forward", gradients, setup_context=save_operands)

mix = torch.ops.heddle_example.forward
