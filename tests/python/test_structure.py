"""The rules of docs/architecture.md on what may use what, checked on the sources' text."""

import re
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
ENDINGS = {".c", ".h", ".cpp", ".cu", ".kernel", ".fragment"}
CLIENTS = ("cli/", "examples/", "python/")

SOURCES = {
    str(path.relative_to(ROOT)): re.sub(r"/\*.*?\*/", " ", path.read_text(), flags=re.S)
    for top in ("include", "src", *CLIENTS)
    for path in sorted((ROOT / top).rglob("*"))
    if path.suffix in ENDINGS
}


def folder_of(path):
    return path.rpartition("/")[0]


def includes():
    """Each pair of a source and one of ours that it includes."""
    for path, text in SOURCES.items():
        for mark, name in re.findall(r'^\s*#\s*include\s*(["<])(.*?)[">]', text, re.M):
            places = folder_of(path), "include", "src", "cli"
            found = [f"{place}/{name}" for place in places if f"{place}/{name}" in SOURCES]
            assert found or mark == "<", f"{path} includes {name}, which is not a source"
            if found:
                yield path, found[0]


INCLUDES = list(includes())


def assert_no_circle(pairs):
    uses = defaultdict(set)
    for user, used in pairs:
        if user != used:
            uses[user].add(used)
    assert list(TopologicalSorter(uses).static_order())  # a CycleError names the circle


def mentions(pattern, allowed):
    """The first match in each source of the library that lies outside the allowed folders."""
    return {
        path: match[0]
        for path, text in SOURCES.items()
        if path.startswith("src/") and not path.startswith(allowed)
        if (match := re.search(pattern, text))
    }


def test_no_include_circles():
    assert_no_circle(INCLUDES)


@pytest.mark.parametrize("top", ["src", "cli"])
def test_no_folder_circles(top):
    assert_no_circle((folder_of(a), folder_of(b)) for a, b in INCLUDES if a.startswith(top))


def test_a_folder_uses_only_those_above_it():
    page = (ROOT / "docs/architecture.md").read_text()
    order = re.findall(r"^\| `((?:include|src)/\w+)", page, re.M)
    layers = {
        path: "/".join(path.split("/")[:2]) for path in SOURCES if not path.startswith(CLIENTS)
    }
    assert set(order) == set(layers.values())
    rank = {path: order.index(layer) for path, layer in layers.items()}
    assert [(a, b) for a, b in INCLUDES if a in rank and rank.get(b, len(order)) > rank[a]] == []


def test_clients_see_only_public_headers():
    assert [(a, b) for a, b in INCLUDES if a.startswith(CLIENTS) and b.startswith("src/")] == []


def test_every_header_and_fragment_is_used():
    parts = {path for path in SOURCES if path.endswith((".h", ".fragment"))}
    assert parts - {used for _, used in INCLUDES} <= {"include/sigmill/sigmill.h"}


def test_only_back_ends_know_which_one_runs():
    """The catalogue exports kernels in each back end's language, so it has their names too."""
    names = r"(?i)(?<![a-z])(cuda|nvrtc|nvidia|hip(rtc|cc)?|amd|opencl|webgpu|wgpu|metal)(?![a-z])"
    assert mentions(names, ("src/backends/", "src/catalogue/")) == {}


def test_only_simd_knows_the_instruction_sets():
    intrinsics = r"intrin\.h|arm_neon\.h|\b_mm\d*_|\b__m\d{3}|__builtin_ia32|\bv\w+q_[fsu]\d+\b"
    tests = r"\b(__)?asm\b|__asm__|__(AVX|FMA|SSE|ARM_|x86_64|aarch64)"
    assert mentions(f"{intrinsics}|{tests}", ("src/simd/",)) == {}
