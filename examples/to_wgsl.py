"""Prints a kernel in WGSL, for browsers, by way of Slang (`pip install slangpy`).

    sigmill kernels fir_tiled --target slang --size 129 | python examples/to_wgsl.py > fir.wgsl

Slang's own program does the same, if you have it: slangc -entry main -target wgsl fir.slang
"""

import ctypes
import importlib.util
import sys
import tempfile
from functools import cache
from pathlib import Path


class TranslationError(Exception):
    """Slang is absent, or refused the kernel."""


@cache
def slang() -> tuple[ctypes.CDLL, ctypes.c_void_p]:
    """The compiler inside slangpy, whose Python interface would want a GPU, and a session of it."""
    package = importlib.util.find_spec("slangpy")
    found = list(Path(package.origin or "").parent.glob("*slang-compiler*")) if package else []
    if not found:
        raise TranslationError("Slang is absent; install it with `pip install slangpy`")
    library = ctypes.CDLL(str(found[0]))
    library.spCreateSession.restype = ctypes.c_void_p
    library.spCreateCompileRequest.restype = ctypes.c_void_p
    library.spGetDiagnosticOutput.restype = ctypes.c_char_p
    library.spGetEntryPointSource.restype = ctypes.c_char_p
    return library, ctypes.c_void_p(library.spCreateSession(None))


def compile_file(path: Path) -> str:
    library, session = slang()
    words = [word.encode() for word in (str(path), "-entry", "main", "-target", "wgsl")]
    arguments = (ctypes.c_char_p * len(words))(*words)
    request = ctypes.c_void_p(library.spCreateCompileRequest(session))
    try:
        refused = library.spProcessCommandLineArguments(request, arguments, len(words)) < 0
        if refused or library.spCompile(request) < 0:
            raise TranslationError(library.spGetDiagnosticOutput(request).decode())
        return str(library.spGetEntryPointSource(request, 0).decode())
    finally:
        library.spDestroyCompileRequest(request)


def to_wgsl(source: str) -> str:
    """The WGSL of a kernel exported for Slang, under the same comment on how to launch it."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "kernel.slang"
        path.write_text(source)
        code = compile_file(path)
    heading, end, _ = source.partition("*/")
    return f"{heading}{end}\n\n{code}"


if __name__ == "__main__":
    try:
        print(to_wgsl(sys.stdin.read()), end="")
    except TranslationError as error:
        sys.exit(str(error))
