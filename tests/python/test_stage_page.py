"""docs/stages.md against the library's table of stages."""

import ctypes
from ctypes import POINTER, c_char_p
from itertools import count, takewhile

from libsigmill import REPOSITORY, lib


class Option(ctypes.Structure):
    _fields_ = tuple((name, c_char_p) for name in ("name", "values", "fallback", "help"))


class Stage(ctypes.Structure):
    _fields_ = (
        *((name, c_char_p) for name in ("name", "arguments", "help")),
        ("options", POINTER(POINTER(Option))),
    )


def until_null(pointer_at):
    return [pointer.contents for pointer in takewhile(bool, map(pointer_at, count()))]


def stages():
    lib.sgm_stage_describe.restype = POINTER(Stage)
    return until_null(lib.sgm_stage_describe)


def options(stage):
    return until_null(stage.options.__getitem__)


def table(heading):
    page = (REPOSITORY / "docs" / "stages.md").read_text()
    return page.partition(f"| {heading} |")[2].partition("\n\n")[0].splitlines()[2:]


def row(*cells):
    return "| " + " | ".join(cell.decode().replace("|", r"\|") for cell in cells) + " |"


def stage_row(stage):
    usage = stage.name + (b":" + stage.arguments if stage.arguments else b"")
    defaults = b" ".join(b"`%s=%s`" % (o.name, o.fallback or o.values) for o in options(stage))
    return row(b"`%s`" % usage, stage.help, defaults)


def test_the_page_lists_each_stage_with_its_defaults():
    assert table("stage") == [stage_row(stage) for stage in stages()]


def test_the_page_explains_each_option():
    every = (option for stage in stages() for option in options(stage))
    rows = (row(b"`%s=%s`" % (option.name, option.values), option.help) for option in every)
    assert table("option") == list(dict.fromkeys(rows))
