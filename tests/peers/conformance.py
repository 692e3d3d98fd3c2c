"""Runs ONNX backend test cases through heddle: `conformance.py cpu|gpu [DIR]`."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnx_moving
import onnx_resize
import onnx_windows
from bridge import HeddleError, Library
from onnx_node import Node
from program import Array, Program, UnsupportedError

OPERATORS: dict[str, Callable[[Node], None]] = {
    "AveragePool": onnx_windows.average_pool,
    "CenterCropPad": onnx_moving.center_crop_pad,
    "Col2Im": onnx_windows.col2im,
    "Conv": onnx_windows.conv,
    "ConvTranspose": onnx_windows.conv_transpose,
    "DepthToSpace": onnx_moving.depth_to_space,
    "Gather": onnx_moving.gather,
    "MaxPool": onnx_windows.max_pool,
    "Pad": onnx_moving.pad,
    "Resize": onnx_resize.resize,
    "Slice": onnx_moving.slice_,
    "SpaceToDepth": onnx_moving.space_to_depth,
    "Transpose": onnx_moving.transpose,
    "Upsample": onnx_resize.resize,
}
STANDARD_DOMAINS = ("", "ai.onnx")

# Those of ONNX's own runner.
RELATIVE_TOLERANCE = 1e-3
ABSOLUTE_TOLERANCE = 1e-7
# A sum that cancels keeps the rounding errors of its terms, whichever side made them.
ROUNDINGS_OF_LARGEST = 4


@dataclass
class DataSet:
    folder: Path
    program: Program


def read_tensor(path: Path) -> Array:
    return onnx.numpy_helper.to_array(onnx.load_tensor(path), str(path.parent))


def translate(model: onnx.ModelProto, folder: Path) -> Program:
    """The program for the inputs in a data set's folder."""
    graph, node = model.graph, model.graph.node[0]
    arrays = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    names = [given.name for given in graph.input]
    files = len(list(folder.glob("input_*.pb")))
    if files != len(names):
        names = [name for name in names if name not in arrays]
    if files != len(names):
        raise ValueError(f"{folder.name} has {files} inputs, but the model takes {len(names)}")
    arrays |= {name: read_tensor(folder / f"input_{i}.pb") for i, name in enumerate(names)}

    opset = max((o.version for o in model.opset_import if o.domain in STANDARD_DOMAINS), default=1)
    formal = onnx.defs.get_schema(node.op_type, opset).inputs
    values = {
        attribute.name: onnx.helper.get_attribute_value(attribute) for attribute in node.attribute
    }
    values |= {f.name: arrays[name] for f, name in zip(formal, node.input, strict=False) if name}
    operands = Node(opset, values[formal[0].name], values, sum(map(bool, node.output)))
    OPERATORS[node.op_type](operands)
    return operands.program


def read_case(folder: Path) -> list[DataSet]:
    """Nothing, unless the model is one node of an operator that heddle has."""
    model = onnx.load(folder / "model.onnx")
    nodes = model.graph.node
    if not nodes and not model.graph.output:
        raise ValueError("model.onnx has no graph")
    if (
        len(nodes) != 1
        or nodes[0].op_type not in OPERATORS
        or nodes[0].domain not in STANDARD_DOMAINS
    ):
        return []
    return [
        DataSet(data, translate(model, data)) for data in sorted(folder.glob("test_data_set_*"))
    ]


def check(found: Array, expected: Array) -> None:
    if (found.dtype, found.shape) != (expected.dtype, expected.shape):
        raise ValueError(
            f"got {found.dtype} {found.shape}, but expected {expected.dtype} {expected.shape}"
        )
    if expected.dtype.kind in "biu":
        right = found == expected
    else:
        rounding = float(np.spacing(np.ones((), expected.dtype)))
        found, expected = found.astype(np.float64), expected.astype(np.float64)
        largest = np.abs(expected[np.isfinite(expected)]).max(initial=0)
        slack = max(ABSOLUTE_TOLERANCE, ROUNDINGS_OF_LARGEST * rounding * largest)
        right = np.isclose(found, expected, RELATIVE_TOLERANCE, slack, equal_nan=True)
    if not right.all():
        first = tuple(np.argwhere(~right)[0].tolist())
        raise ValueError(
            f"{np.count_nonzero(~right)} of {right.size} values differ; "
            f"at {first} got {found[first]}, but expected {expected[first]}"
        )


def main(executor: str, root: Path) -> int:
    models = sorted(root.rglob("model.onnx"))
    folders = [model.parent for model in models if model.with_name("test_data_set_0").is_dir()]
    if not folders:
        sys.exit(f"conformance: {root} has no model.onnx beside a test_data_set_0")

    counts = {"passed": 0, "failed": 0, "skipped": 0}

    def note(outcome: str, folder: Path, cause: Exception) -> None:
        counts[outcome] += 1
        name = folder.relative_to(root) if folder != root else root.resolve().name
        own = isinstance(cause, (ValueError, HeddleError, UnsupportedError))
        line = f"{outcome} {name}: {cause if own else repr(cause)}"
        print(line.encode("unicode_escape").decode(), flush=True)

    cases = {}
    for folder in folders:
        try:
            if data_sets := read_case(folder):
                cases[folder] = data_sets
        except UnsupportedError as reason:
            note("skipped", folder, reason)
        except Exception as error:  # one broken case must not hide the others
            note("failed", folder, error)

    library = Library((data.program for case in cases.values() for data in case), executor)
    for folder, data_sets in cases.items():
        try:
            for data in data_sets:
                check(library.run(data.program)[0], read_tensor(data.folder / "output_0.pb"))
            counts["passed"] += 1
        except Exception as error:
            note("failed", folder, error)

    print(", ".join(f"{count} {outcome}" for outcome, count in counts.items()))
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    shipped = Path(onnx.__file__).parent / "backend/test/data/node"
    sys.exit(main(sys.argv[1], Path(sys.argv[2]) if len(sys.argv) > 2 else shipped))
