"""Usage: lint_database.py BUILD FOLDER

Writes FOLDER/compile_commands.json with one command for each of the project's C files, and prints
their names. The build compiles a .simd.c file for every instruction set and precision, and
clang-tidy would go through them all.
"""

import json
import sys
from pathlib import Path

build, folder = (Path(argument).resolve() for argument in sys.argv[1:])
commands = json.loads((build / "compile_commands.json").read_text())
first = {c["file"]: c for c in reversed(commands) if build not in Path(c["file"]).parents}
folder.mkdir(exist_ok=True)
(folder / "compile_commands.json").write_text(json.dumps(list(first.values())))
print(*first, sep="\n")
