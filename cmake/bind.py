"""Writes the ctypes declarations of the public headers: bind.py INCLUDE_FOLDER OUTPUT.

It knows just the plain C that those headers use, and fails on a type that it does not know.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

PREAMBLE = '''"""The C interface, written by cmake/bind.py from the public headers."""

import ctypes
from math import inf, nan
from typing import Any

from ._library import Struct, declare, declare_checked

NULL, NAN, HUGE_VAL, true, false = None, nan, inf, True, False
sizeof = ctypes.sizeof
'''

SCALARS = {
    "void": "None",
    **{name: f"ctypes.c_{name}" for name in ("bool", "char", "int", "double", "size_t")},
    **{f"{name}_t": f"ctypes.c_{name}" for name in ("int64", "uint64", "uint32", "uint8")},
}

DECLARATION = re.compile(
    r"#define (?P<macro>SGM_\w+) +(?P<value>[-(\d{][^\n]*)"
    r"|(?:typedef )?enum (?P<enum>\w+ )?\{(?P<members>[^}]*)\}"
    r"|typedef struct (?P<struct>\w+) \{(?P<fields>[^}]*)\}"
    r"|typedef struct (?P<handle>\w+) \w+;"
    r"|typedef (?P<callback>[^;{]*\(\*\w+\)[^;]*);"
    r"|\nSGM_API (?P<result>[^;(]*?)(?P<function>\w+)\((?P<parameters>[^;]*)\);"
)
CALLBACK = re.compile(r"(.*?)\(\*(\w+)\)\((.*)\)", re.DOTALL)
VARIABLE = re.compile(r"(.*?)(\w+)(?:\[([^\]]+)\])?", re.DOTALL)


def split(text: str) -> list[str]:
    """At the commas that are outside parentheses."""
    return [part.strip() for part in re.split(r",(?![^()]*\))", text) if part.strip()]


def read_headers(header: Path, seen: set[Path]) -> str:
    """The header's text after that of the headers that it includes, without comments."""
    if header in seen:
        return ""
    seen.add(header)
    text = re.sub(r"/\*.*?\*/|\\\n", "", header.read_text(encoding="utf-8"), flags=re.DOTALL)
    included = re.findall(r'#include "sigmill/(.*)"', text)
    return "".join(read_headers(header.with_name(name), seen) for name in included) + text


class Binder:
    def __init__(self) -> None:
        self.types = dict(SCALARS)
        self.structs: dict[str, list[tuple[str, str]]] = {}  # each field's name and type
        self.callbacks: set[str] = set()

    def type_of(self, text: str) -> str:
        """Pointers to structs and text are typed. Others take an address or a byref()."""
        (name,) = (word for word in text.replace("*", " ").split() if word != "const")
        known, stars = self.types[name], text.count("*")
        if stars == 0:
            return known
        if name in self.structs:
            return "ctypes.POINTER(" * stars + name + ")" * stars
        if name == "char":
            return "ctypes.POINTER(" * (stars - 1) + "ctypes.c_char_p" + ")" * (stars - 1)
        return "ctypes.c_void_p"

    def parameters(self, text: str) -> Iterator[str]:
        for parameter in split(text) if text != "void" else []:
            if pointer := CALLBACK.fullmatch(parameter):
                yield self.callback(pointer)
            elif variable := VARIABLE.fullmatch(parameter):
                yield self.type_of(variable[1] + ("*" if variable[3] else ""))

    def callback(self, pointer: re.Match[str]) -> str:
        types = [self.type_of(pointer[1]), *self.parameters(pointer[3])]
        return f"ctypes.CFUNCTYPE({', '.join(types)})"

    def fields(self, text: str) -> Iterator[tuple[str, str]]:
        for line in filter(None, map(str.strip, text.split(";"))):
            if pointer := CALLBACK.fullmatch(line):
                yield pointer[2], self.callback(pointer)
                continue
            base = ""
            for variable in map(VARIABLE.fullmatch, split(line)):
                if variable is None:
                    raise ValueError(f"the field {line!r} is not understood")
                kind = self.type_of(base + variable[1])
                base = base or variable[1].replace("*", " ")
                yield variable[2], f"{kind} * ({variable[3]})" if variable[3] else kind

    def macro(self, name: str, value: str) -> Iterator[str]:
        value = " ".join(value.translate(str.maketrans("{}", "()")).split())
        value = re.sub(r'"[^"]*"', r"b\g<0>", value)
        if struct := re.match(r"\(sizeof\((\w+)\)", value):
            yield f"def {name}(**fields: Any) -> {struct[1]}:"
            # A callback cannot be given None, only a null pointer of its own type.
            starts = [
                f"{struct[1]}().{field}" if "CFUNCTYPE" in kind or kind in self.callbacks else start
                for (field, kind), start in zip(
                    self.structs[struct[1]], split(value[1:-1]), strict=True
                )
            ]
            yield f"    return {struct[1]}({', '.join(starts)}).updated(fields)"
        else:
            yield f"{name} = {value}"

    def enum(self, name: str | None, members: str) -> Iterator[str]:
        if name:
            self.types[name.strip()] = "ctypes.c_int"
        following = "0"
        for member in split(members):
            constant, _, value = map(str.strip, member.partition("="))
            yield f"{constant}: int = {value or following}"
            following = f"{constant} + 1"

    def struct(self, name: str, fields: str) -> Iterator[str]:
        yield f"class {name}(Struct):"
        yield "    __slots__ = ()"
        yield f"    _fields_ = [{', '.join(f'({n!r}, {t})' for n, t in self.fields(fields))}]"
        self.types[name] = name
        self.structs[name] = list(self.fields(fields))

    def function(self, name: str, result: str, parameters: str) -> str:
        types = ", ".join(self.parameters(parameters))
        if result.strip() == "sgm_status":
            return f"{name} = declare_checked({name!r}, [{types}])"
        return f"{name} = declare({name!r}, {self.type_of(result)}, [{types}])"

    def lines(self, text: str) -> Iterator[str]:
        for found in DECLARATION.finditer(text):
            if found["macro"]:
                yield from self.macro(found["macro"], found["value"])
            elif found["members"]:
                yield from self.enum(found["enum"], found["members"])
            elif found["struct"]:
                yield from self.struct(found["struct"], found["fields"])
            elif found["handle"]:
                self.types[found["handle"]] = "None"
            elif found["function"]:
                yield self.function(found["function"], found["result"], found["parameters"])
            elif pointer := CALLBACK.fullmatch(found["callback"]):
                self.types[pointer[2]] = pointer[2]
                self.callbacks.add(pointer[2])
                yield f"{pointer[2]} = {self.callback(pointer)}"


if __name__ == "__main__":
    folder, output = map(Path, sys.argv[1:])
    declarations = Binder().lines(read_headers(folder / "sigmill.h", set()))
    output.write_text("\n".join([PREAMBLE, *declarations, ""]), encoding="utf-8")
