"""Records the library's ABI, and compares it with that record. scripts/abi runs this.

The record is the headers' declarations, so it suits any machine and any version of libabigail. Each
side is compiled to a stub with debug information, and abidiff compares the two. Its own way to pass
a struct that grew also passes other changes to it, so what may be added is taken out beforehand.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

REPOSITORY = Path(__file__).resolve().parents[2]
RECORD = REPOSITORY / "tests" / "interface" / "c.txt"
HEADING = "/* The ABI of {}, written by `scripts/abi record`. */\n"

# Only the library makes these, and hands them out one by one. Those with a `size` may grow too.
MADE_BY_THE_LIBRARY = (
    "sgm_candidate_info",
    "sgm_device_info",
    "sgm_fcs_header",
    "sgm_kernel_form",
    "sgm_kernel_info",
    "sgm_kernel_source",
    "sgm_peacoqc_result",
    "sgm_radio_tuning",
    "sgm_recording_stream_info",
    "sgm_stage_info",
    "sgm_stage_option",
)
FUNCTION = re.compile(r"^(?!typedef|enum).*?\b(sgm_\w+)\(.*\);$", re.MULTILINE)


def output_of(*words, **options):
    return subprocess.check_output(words, text=True, **options)


def declarations(include):
    """Those of the headers in a folder, one a line, with the macros that stand for "none"."""
    code = output_of("gcc", "-E", "-dD", f"-I{include}", include / "sigmill" / "sigmill.h")
    parts = re.split(r'^# \d+ "(.*)".*$', code, flags=re.MULTILINE)
    own = "".join(
        part
        for path, part in zip(parts[1::2], parts[2::2], strict=True)
        if Path(path).parent == include / "sigmill"
    )
    markers = re.findall(r"#define (SGM_\w+) \((-\d+)\)", own)
    own = re.sub(r"^#.*|__attribute__\(\(visibility.*?\)\)\)", "", own, flags=re.MULTILINE)
    statements = re.findall(r"(?:[^;{]|\{[^}]*\})+;", own.replace("_Bool", "bool"))
    lines = [" ".join(statement.split()) for statement in statements]
    return "".join(f"{line}\n" for line in lines + [f"enum {{ {n} = {v} }};" for n, v in markers])


def stub(text):
    """Defines each function, and a variable of each type so that none is left out as unused."""
    text = re.sub(r"^enum \{ (\w+)(.*);$", r"typedef enum of_\1 { \1\2 of_\1;", text, flags=re.M)
    variables = [f"{name} *a_{name};" for name in re.findall(r"^typedef.*\} (\w+);$", text, re.M)]
    includes = [f"#include <{name}.h>" for name in ("stdbool", "stddef", "stdint")]
    return "\n".join([*includes, FUNCTION.sub(lambda f: f[0][:-1] + " {}", text), *variables])


def corpus(text, folder):
    library = folder / "stub.so"
    (folder / "stub.c").write_text(stub(text))
    output_of("gcc", "-std=c11", "-g", "-w", "-shared", "-fPIC", "-o", library, folder / "stub.c")
    return ElementTree.fromstring(output_of("abidw", "--no-show-locs", library))


def may_grow(name, text):
    """A struct that is passed or held by value may not, whatever it begins with."""
    by_value = re.search(rf"(?<!struct )(?<!\}} )\b{name} \w", text)
    return not by_value and (name in MADE_BY_THE_LIBRARY or f"{name} {{ size_t size;" in text)


def by_name(tree, tag):
    return {node.get("name"): node for node in tree.iter(tag) if len(node)}


def remove_additions(new, old, old_text):
    structs = by_name(old, "class-decl")
    for name, struct in by_name(new, "class-decl").items():
        if name in structs and may_grow(name, old_text):
            # An old program's `size` covers its padding, so a field that lies there is no addition.
            size = min(int(one.get("size-in-bits")) for one in (struct, structs[name]))
            struct[:] = [one for one in struct if int(one.get("layout-offset-in-bits")) < size]
            struct.set("size-in-bits", str(size))
    for enum in new.iter("enum-decl"):
        for value in enum.findall("enumerator"):
            if not re.search(rf"\b{value.get('name')}\b", old_text):
                enum.remove(value)


def breaks(old_text, new_text):
    """abidiff's report of what a program for the old declarations would miss; "" for nothing."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        old, new = corpus(old_text, folder), corpus(new_text, folder)
        remove_additions(new, old, old_text)
        for side, tree in (("old", old), ("new", new)):
            (folder / side).write_bytes(ElementTree.tostring(tree))
        # What it calls harmless, such as a field's new name, still breaks a program's source.
        words = ["abidiff", "--harmless", "--no-added-syms", "--no-default-suppression"]
        done = subprocess.run([*words, "old", "new"], cwd=folder, capture_output=True, text=True)
    return f"{done.stdout}{done.stderr}abidiff gave {done.returncode}" if done.returncode else ""


def stray_symbols(text, library):
    """The names that only one of the declarations and the library has."""
    symbols = output_of("nm", "--dynamic", "--defined-only", "--format=just-symbols", library)
    return sorted(set(symbols.split()) ^ set(FUNCTION.findall(text)))


def main(action, library):
    text = declarations(REPOSITORY / "include")
    if strays := stray_symbols(text, library):
        return f"{library} and the headers differ in {', '.join(strays)}"
    heading = HEADING.format(re.search(r"SONAME +(\S+)", output_of("objdump", "-p", library))[1])
    if action == "record":
        RECORD.write_text(heading + text)
        return None
    if not RECORD.read_text().startswith(heading):
        return f"{RECORD.name} is of another soname; run `scripts/abi record`"
    return breaks(RECORD.read_text(), text) or None


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in ("check", "record"):
        sys.exit("Usage: scripts/abi check|record [BUILD]")
    sys.exit(main(*sys.argv[1:]))
