"""Checks that scripts/conformance reads old opsets, and that it fails what is wrong."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper

X = np.arange(24, dtype=np.float32).reshape(1, 2, 3, 4)


def write_case(folder: Path, node: onnx.NodeProto, opset: int, y: NDArray[Any]) -> None:
    x_info, y_info = (helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, None) for n in "xy")
    graph = helper.make_graph([node], "case", [x_info], [y_info])
    data = folder / "test_data_set_0"
    data.mkdir(parents=True)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])
    onnx.save(model, folder / "model.onnx")
    onnx.save_tensor(onnx.numpy_helper.from_array(X), data / "input_0.pb")
    onnx.save_tensor(onnx.numpy_helper.from_array(y), data / "output_0.pb")


def write_cases(root: Path) -> None:
    cut = helper.make_node("Slice", ["x"], ["y"], starts=[-3], ends=[99], axes=[3])
    pad = helper.make_node("Pad", ["x"], ["y"], pads=[0, 0, 1, 0, 0, 0, 0, 2], value=7.0)
    grow = helper.make_node("Upsample", ["x"], ["y"], scales=[1.0, 1.0, 2.0, 1.5])
    padded = np.pad(X, [(0, 0), (0, 0), (1, 0), (0, 2)], constant_values=7)
    write_case(root / "slice", cut, 1, X[..., 1:])
    write_case(root / "old $(pad); 'x'", pad, 2, padded)
    write_case(root / "upsample", grow, 7, X.repeat(2, axis=2)[..., [0, 0, 1, 2, 2, 3]])
    write_case(root / "other", helper.make_node("Relu", ["x"], ["y"]), 6, X)

    write_case(root / "value", cut, 1, np.where(X == 5, np.float32(5.02), X)[..., 1:])
    write_case(root / "shape", cut, 1, X[0, ..., 1:])
    write_case(root / "type", cut, 1, X[..., 1:].astype(np.float64))
    text = helper.make_node("Pad", ["x"], ["y"], pads=[0] * 8, mode="fill(0)")
    write_case(root / "text", text, 2, X)
    write_case(root / "broken", cut, 1, X[..., 1:])
    (root / "broken/model.onnx").write_text("no model")


def main() -> None:
    with tempfile.TemporaryDirectory() as root:
        write_cases(Path(root))
        done = subprocess.run(
            ["scripts/conformance", root], stdout=subprocess.PIPE, text=True, check=False
        )
    *lines, counts = done.stdout.splitlines()
    listed = {line.split(":")[0] for line in lines}
    wrong = {f"failed {name}" for name in ("value", "shape", "type", "text", "broken")}
    if (done.returncode, listed, counts) != (1, wrong, "3 passed, 5 failed, 0 skipped"):
        sys.exit(f"scripts/conformance ended with status {done.returncode}, after:\n{done.stdout}")


if __name__ == "__main__":
    main()
