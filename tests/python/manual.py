"""The pages of the manual, and running their examples. docs/kernels.md has the rules."""

import os
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from program import BUILD, PROGRAM, REPOSITORY
from viewer import viewing

PAGES = [
    "README.md",
    *sorted(str(p.relative_to(REPOSITORY)) for p in REPOSITORY.glob("docs/**/*.md")),
]
FENCE = re.compile(r"^(<!-- not run: .+? -->\n)?```(\w*)\n((?s:.*?))^```$", re.MULTILINE)
ADDRESS = "http://127.0.0.1:8000/?token=TOKEN"


class Block(NamedTuple):
    language: str
    code: str
    runs: bool


def text_of(page):
    return (REPOSITORY / page).read_text(encoding="utf-8")


def blocks(page):
    return [Block(kind, code, not mark) for mark, kind, code in FENCE.findall(text_of(page))]


def stands_alone(page):
    """Whether a reader who has no files can follow it from top to bottom."""
    return page == "README.md" or page.startswith("docs/examples/")


class Reader(ExitStack):
    """Follows a page in the current folder. Viewers that it starts last until its end."""

    def __init__(self, page):
        super().__init__()
        self.page, self.text = page, text_of(page)
        self.names = {}  # of Python
        self.printed = ""  # by the shell and by C
        self.address = ADDRESS
        self.tools = Path(".tools").resolve()
        self.tools.mkdir()
        (self.tools / "sigmill").symlink_to(PROGRAM)
        self.add_tool("python", f'exec {shlex.quote(sys.executable)} "$@"')
        self.add_tool("rtl_sdr", "exec cat capture.cu8")

    def add_tool(self, name, script):
        (self.tools / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.tools / name).chmod(0o755)

    def follow(self):
        for block in blocks(self.page):
            if block.runs:
                getattr(self, block.language)(block.code)

    def run(self, *words):
        variables = os.environ | {"PATH": f"{self.tools}:{os.environ['PATH']}"}
        done = subprocess.run(words, capture_output=True, text=True, env=variables, timeout=600)
        assert done.returncode == 0, f"{words[-1]}\n{done.stderr}"
        assert "warning" not in done.stderr, f"{words[-1]}\n{done.stderr}"
        self.printed += done.stdout

    def sh(self, code):
        for line in code.replace("\\\n", "").splitlines():
            if line.startswith("sigmill view "):
                self.address = self.enter_context(viewing(*shlex.split(line)[2:])).address
            else:
                self.run("bash", "-o", "pipefail", "-c", line)
            for output in [] if stands_alone(self.page) else Path().glob("out.*"):
                output.unlink()

    def python(self, code):
        exec(compile(code.replace(ADDRESS, self.address), self.page, "exec"), self.names)

    def c(self, code):
        compiler = ["cc", "-std=c11", "-Wall", "-Wno-unused", "-Werror", f"-I{REPOSITORY}/include"]
        if "int main(" in code:
            Path("example.c").write_text(code)
            linking = [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lsigmill"]
            self.run(*compiler, "example.c", *linking, "-o", "example")
            self.run("./example")
        else:
            context = Path(__file__).with_name("manual_context.h")
            Path("example.c").write_text(f"void example(void)\n{{\n{code}}}\n")
            self.run(*compiler, "-fsyntax-only", "-include", context, "example.c")
