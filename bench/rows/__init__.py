"""The rows, in the order of the table. Each module adds its own."""

# ruff: noqa: F401, I001
from bench.rows import frames, ragged, moving, resizes
from bench.rows import filters, chains, windows
from bench.rows import norms, sampling
from bench.rows import layers, dense, sizes, sweep
from bench.rows import vision, nn
from bench.spec import ROWS

__all__ = ["ROWS"]
