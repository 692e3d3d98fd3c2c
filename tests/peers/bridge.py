"""Compiles programs into one shared library, and calls them through ctypes.

Each distinct program text is an object file in a cache, named after all that went into it.
"""

import ctypes
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from program import Array, Program

HEADER = Path(__file__).resolve().with_name("bridge.hpp")
HALVES = HEADER.parents[1] / "support" / "halves.hpp"
EMULATOR = HEADER.parents[1] / "emulator"
INCLUDES = [HEADER.parents[2] / "include", HEADER.parents[2] / "kernels"]

# g++ would spend a third of its time on its garbage, and on functions that other files might share.
LIGHTER = ("--param=ggc-min-heapsize=1500000", "-fwhole-program")

FUNCTION = """#include "bridge.hpp"
extern "C" [[gnu::externally_visible]] void {name}(const call& c) try {{
{body}
}} catch (const std::exception& error) {{
  c.report(error.what());
}}
"""

NewResult = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.POINTER(ctypes.c_int64))
Report = ctypes.CFUNCTYPE(None, ctypes.c_char_p)


class Call(ctypes.Structure):
    _fields_ = (
        ("arrays", ctypes.POINTER(ctypes.c_void_p)),
        ("numbers", ctypes.c_char_p),
        ("new_result", NewResult),
        ("report", Report),
    )


class HeddleError(Exception):
    """A program did not compile, or threw."""


def digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:24]


def function_name(body: str) -> str:
    return f"program_{digest(body.encode())}"


class Library:
    """The programs, built for "cpu", "emulator" or "gpu". The scripts set its environment."""

    lighter: tuple[str, ...] = ()

    def __init__(self, programs: Iterable[Program], executor: str, optimisation: int = 0) -> None:
        if executor == "gpu":
            architecture = os.environ.get("HEDDLE_ARCHITECTURE", "native")
            self.compiler = ["nvcc", "-std=c++20", f"-arch={architecture}", "-Xcompiler=-fPIC"]
        else:
            self.compiler = [*shlex.split(os.environ.get("CXX") or "c++"), "-std=c++20", "-fPIC"]
        self.compiler.append(f"-O{optimisation}")
        linked = []
        if executor == "emulator":
            self.compiler.append("-DHEDDLE_TEST_EMULATED")
            linked = [EMULATOR / "fibres.cpp", EMULATOR / "matrix_unit.cpp"]
        version = subprocess.check_output([*self.compiler, "--version"])
        if executor != "gpu" and b"Free Software Foundation" in version:
            self.lighter = LIGHTER
        self.suffix = ".cu" if executor == "gpu" else ".cpp"
        self.cache = self.fresh_cache(Path(os.environ["HEDDLE_BUILD_DIR"], "peers"), version)
        self.errors: dict[str, str] = {}

        objects = {p.body: self.cache / f"{function_name(p.body)}.o" for p in programs}
        missing = {body: path for body, path in objects.items() if not path.exists()}
        with tempfile.TemporaryDirectory(dir=self.cache) as folder:
            self.scratch = Path(folder)
            if missing:
                print(f"compiling {len(missing)} functions for {executor}", file=sys.stderr)
                if executor != "gpu":
                    self.build("-x", "c++-header", HEADER, "-o", self.scratch / "bridge.hpp.gch")
                with ThreadPoolExecutor(int(os.environ["HEDDLE_JOBS"])) as pool:
                    list(pool.map(self.compile, missing, missing.values()))
            if built := [path for path in objects.values() if path.exists()]:
                self.build("-shared", *built, *linked, "-o", self.scratch / "programs.so")
                self.functions = ctypes.CDLL(str(self.scratch / "programs.so"))

    def fresh_cache(self, root: Path, version: bytes) -> Path:
        """The folder for this compiler and these headers. Those for other headers are removed."""
        headers = sorted(path for root in INCLUDES for path in root.rglob("*") if path.is_file())
        headers += sorted(EMULATOR.glob("*.hpp"))
        texts = [path.read_bytes() for path in (*headers, HEADER, HALVES, Path(__file__))]
        cache = root / digest(shlex.join(self.compiler).encode(), version) / digest(*texts)
        cache.mkdir(parents=True, exist_ok=True)
        for stale in set(cache.parent.iterdir()) - {cache}:
            shutil.rmtree(stale)
        return cache

    def build(self, *arguments: str | Path) -> None:
        includes = [f"-I{folder}" for folder in (self.scratch, HEADER.parent, *INCLUDES)]
        done = subprocess.run(
            [*self.compiler, *includes, *arguments], capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            causes = [line for line in done.stderr.splitlines() if "error" in line]
            raise HeddleError(f"does not compile: {(causes or [done.stderr])[0][:400]}")

    def compile(self, body: str, target: Path) -> None:
        source = self.scratch / target.with_suffix(self.suffix).name
        source.write_text(FUNCTION.format(name=target.stem, body=body))
        try:
            self.build(*self.lighter, "-c", source, "-o", source.with_suffix(".o"))
        except HeddleError as error:
            self.errors[body] = str(error)
        else:
            source.with_suffix(".o").replace(target)

    def run(self, program: Program) -> list[Array]:
        if program.body in self.errors:
            raise HeddleError(self.errors[program.body])
        results: list[Array] = []
        messages: list[bytes] = []

        def new_result(extents: "ctypes._Pointer[ctypes.c_int64]") -> int:
            rank, dtype = program.results[len(results)]
            results.append(np.empty(extents[:rank], dtype))
            return int(results[-1].ctypes.data)

        pointers = (ctypes.c_void_p * len(program.arrays))(*(a.ctypes.data for a in program.arrays))
        call = Call(
            pointers, b"".join(program.numbers), NewResult(new_result), Report(messages.append)
        )
        function = self.functions[function_name(program.body)]
        function.restype = None
        function(ctypes.byref(call))
        if messages:
            raise HeddleError(messages[0].decode())
        return results
