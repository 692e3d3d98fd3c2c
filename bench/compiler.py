"""Builds shared libraries, and keeps them for as long as the headers stay the same."""

import fcntl
import hashlib
import os
import shlex
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INCLUDES = [f"-I{ROOT / folder}" for folder in ("include", "kernels", ".")]


class RowError(Exception):
    """A row did not compile, threw, or gave a wrong result."""


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def host_command(*flags: str) -> list[str]:
    return [*shlex.split(os.environ.get("CXX") or "c++"), *flags, "-fPIC", "-xc++"]


def seconds_to_run(command: list[str]) -> float:
    """The processor's time, which other work on the machine changes little."""
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log)
        _, status, used = os.wait4(process.pid, 0)
        process.returncode = status
        if status != 0:
            log.seek(0)
            lines = log.read().splitlines()
            cause = next((line for line in lines if "error" in line), " ".join(lines))
            raise RowError(f"does not compile: {cause[:300]}")
    return used.ru_utime + used.ru_stime


@dataclass(frozen=True)
class Compiler:
    command: list[str]
    cache: str

    @staticmethod
    def for_architecture(architecture: str | None, folder: Path) -> "Compiler":
        """For the cpu executor if there is none."""
        if architecture is None:
            command = host_command("-O1")
        else:
            # Hopper's own instructions need a target of their own.
            target = architecture + "a" * (architecture == "90")
            command = ["nvcc", "-O2", f"-gencode=arch=compute_{target},code=sm_{target}"]
            command += ["-Xcompiler=-fPIC"]
        return Compiler.caching_in(folder / (architecture or "cpu"), command)

    @staticmethod
    def caching_in(folder: Path, start: list[str]) -> "Compiler":
        """Libraries of other headers are removed from the folder."""
        command = [*start, "-std=c++20", "-DNDEBUG", "-shared"]
        version = subprocess.check_output([command[0], "--version"], text=True)
        files = [
            path
            for part in ("include", "kernels", "examples", "bench")
            for path in sorted((ROOT / part).rglob("*"))
            if path.suffix in {".hpp", ".cuh", ".cpp", ".cu"}
        ]
        texts = [*command, version, *(path.read_text(encoding="utf-8") for path in files)]
        cache = folder / digest("\0".join(texts))
        cache.mkdir(parents=True, exist_ok=True)
        for stale in set(cache.parent.iterdir()) - {cache}:
            shutil.rmtree(stale)
        return Compiler(command, str(cache))

    def build(self, source: str) -> tuple[Path, float]:
        """The library, and the seconds that it took. Any number of processes may ask at once."""
        stem = Path(self.cache, digest(source))
        library, record, text = (stem.with_suffix(end) for end in (".so", ".seconds", ".cu"))
        with stem.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not record.exists():
                text.write_text(source, encoding="utf-8")
                command = [*self.command, *INCLUDES, str(text), "-o", str(library)]
                record.write_text(str(seconds_to_run(command)))
            return library, float(record.read_text())
