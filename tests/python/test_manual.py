"""The manual's links lead somewhere, and its names are those of the product."""

import dataclasses
import re
from functools import cache

import pytest
import sigmill as package
from manual import FENCE, PAGES, blocks, text_of
from manual_tables import HEADERS, renewed
from program import REPOSITORY, commands, sigmill

each_page = pytest.mark.parametrize("page", PAGES)


def prose(path):
    return FENCE.sub("", path.read_text(encoding="utf-8"))


def anchors(path):
    """As GitHub makes them."""
    found = set()
    for heading in re.findall(r"^#+ (.*)", prose(path), re.MULTILINE):
        plain = re.sub(r"[^\w -]", "", re.sub(r"\]\(.*?\)", "", heading)).lower().replace(" ", "-")
        found.add(next(a for n in range(99) if (a := f"{plain}-{n}" if n else plain) not in found))
    return found


def links(page):
    """Each local link's file and anchor."""
    path = REPOSITORY / page
    for link in re.findall(r"\]\((?!https?:)([^)\s]*)\)", prose(path)):
        name, _, anchor = link.partition("#")
        yield (path.parent / name).resolve() if name else path, anchor


@each_page
def test_links_and_anchors_exist(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{target.name}#{anchor}"


def test_the_index_has_each_page_and_each_picture_is_shown():
    indexed = {target for target, _ in links("docs/README.md")}
    assert {REPOSITORY / page for page in PAGES if page != "docs/README.md"} <= indexed
    shown = {target for page in PAGES for target, _ in links(page)}
    assert set(REPOSITORY.glob("docs/images/*")) <= shown


@each_page
def test_no_example_escapes_the_tests(page):
    assert {block.language for block in blocks(page)} <= {"sh", "python", "c"}
    if page != "docs/performance.md":  # whose commands take hours
        assert not re.search(r"^    sigmill (?!.* IN\b)", prose(REPOSITORY / page), re.MULTILINE)


@each_page
def test_generated_tables_are_current(page):
    assert text_of(page) == renewed(text_of(page)), "run `python tests/python/manual_tables.py`"


@cache
def source(pattern):
    return "".join(path.read_text(encoding="utf-8") for path in REPOSITORY.glob(pattern))


def c_names(text):
    return set(re.findall(r"\b(?:sgm|SGM)_\w*[^\W_]\b", text))


def test_each_c_name_is_listed():
    declared = c_names("".join(path.read_text() for path in HEADERS.glob("*.h")))
    assert declared == c_names(text_of("docs/c-names.md"))


@cache
def options_of(command):
    return set(re.findall(r"^  (--[\w-]+)", sigmill(command, "--help").stdout, re.MULTILINE))


@each_page
def test_the_names_that_a_page_uses_exist(page):
    text = text_of(page)
    known = c_names(source("include/sigmill/*.h")) | {"sgm_NAME_plan"}
    if page in ("docs/architecture.md", "docs/kernels.md"):
        known |= c_names(source("src/**/*.h"))
    assert c_names(text) <= known
    for name in re.findall(r"(?<![\w/.])sigmill\.([a-zA-Z]\w+)", text):
        assert hasattr(package, name) or name == "spikeinterface", name
    for line in re.findall(r"\bsigmill (\w+ [^`|\n]*)", text.replace("\\\n", "")):
        command, *words = line.split()
        if command in commands():
            assert {word for word in words if re.match(r"--\w", word)} <= options_of(command), line


@pytest.mark.parametrize("command", commands())
def test_each_option_is_on_its_commands_page(command):
    overview = text_of("docs/commands.md")
    own = re.search(rf"\[`{command}`\]\(([\w.]*)", overview)[1]
    text = overview + (text_of(f"docs/{own}") if own else "")
    assert [name for name in options_of(command) if not re.search(f"`{name}[ `]", text)] == []


def python_names():
    for module in (package, package.signal, package.fft):
        for name in module.__all__:
            yield name
            kind = getattr(module, name)
            if isinstance(kind, type) and not issubclass(kind, Warning):
                yield from set(dir(kind)) - set(dir(tuple))
                if dataclasses.is_dataclass(kind):
                    yield from (field.name for field in dataclasses.fields(kind))


def test_each_python_name_is_in_a_reference():
    pages = [page for page in PAGES if re.search(r"docs/(python|dask|peacoqc|cytometry)", page)]
    code = [block.code for page in pages for block in blocks(page)]
    code += [span for page in pages for span in prose(REPOSITORY / page).split("`")[1::2]]
    written = set(re.findall(r"\w+", " ".join(code)))
    assert {name for name in python_names() if not name.startswith("_")} - written == set()
