"""Fetches ResNet-18 from the Hugging Face Hub: `fetch.py FOLDER`.

weights.bin holds the published values unchanged, as little-endian floats, one tensor after another
in the order of `tensor_names`. classes.txt has a line for each of ImageNet's classes.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

MODEL = "timm/resnet18.a1_in1k"
NAMES = "microsoft/resnet-50"  # the same classes; timm's configuration does not name them


def tensor_names() -> Iterator[str]:
    layers = [("conv1", "bn1")]
    for stage in range(1, 5):
        for block in (f"layer{stage}.0", f"layer{stage}.1"):
            layers += [(f"{block}.conv{i}", f"{block}.bn{i}") for i in (1, 2)]
            if stage > 1 and block.endswith("0"):
                layers.append((f"{block}.downsample.0", f"{block}.downsample.1"))
    for convolution, norm in layers:
        yield f"{convolution}.weight"
        yield from (f"{norm}.{part}" for part in ("weight", "bias", "running_mean", "running_var"))
    yield from ("fc.weight", "fc.bias")


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    tensors = load_file(hf_hub_download(MODEL, "model.safetensors"))
    labels = json.loads(Path(hf_hub_download(NAMES, "config.json")).read_bytes())["id2label"]
    names = [labels[str(k)].split(",")[0] for k in range(len(labels))]
    (folder / "classes.txt").write_text("".join(f"{name}\n" for name in names), encoding="utf-8")
    # Last and by renaming, since the scripts take this file to mean that all is there.
    partial = folder / "weights.part"
    partial.write_bytes(b"".join(tensors[name].astype("<f4").tobytes() for name in tensor_names()))
    partial.replace(folder / "weights.bin")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
