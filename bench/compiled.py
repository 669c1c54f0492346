"""C libraries, each behind a file in native/ that is compiled for the run."""

import ctypes
import subprocess
import tempfile
from pathlib import Path

from operations import AbsentError


class Compiled:
    """The functions of one file. They take 64-bit integers and pointers, and return a status."""

    def __init__(self, compiler: list[str], source: str, flags: list[str]) -> None:
        path = Path(__file__).parent / "native" / source
        with tempfile.TemporaryDirectory() as folder:
            library = f"{folder}/peer.so"
            command = [*compiler, "-shared", str(path), *flags, "-o", library]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode != 0:
                errors = (line for line in done.stderr.splitlines() if "error" in line)
                raise AbsentError(next(errors, done.stderr).rpartition("error: ")[2])
            self.library = ctypes.CDLL(library)

    def call(self, function: str, *arguments: int) -> None:
        status = self.library[function](*map(ctypes.c_int64, arguments))
        if status != 0:
            raise RuntimeError(f"{function} returned {status}")
