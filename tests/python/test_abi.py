"""The check of the ABI tells what breaks a program from what does not."""

import shutil

import abi
import pytest
from program import absent

OLD = """\
typedef enum sgm_mode { SGM_FULL, SGM_SAME, } sgm_mode;
typedef enum sgm_field { SGM_MIN, SGM_MAX, SGM_FIELDS, } sgm_field;
enum { SGM_NONE = -1 };
typedef struct sgm_plan sgm_plan;
typedef bool (*sgm_progress)(void *user, double fraction);
typedef struct sgm_gap { double onset; } sgm_gap;
typedef struct sgm_options { size_t size; int64_t up, down; bool odd; } sgm_options;
typedef struct sgm_source { size_t size; void *user; } sgm_source;
typedef struct sgm_device_info { const char *name; } sgm_device_info;
int sgm_make(const sgm_options *options, sgm_mode mode, int64_t count, sgm_plan **plan);
sgm_source sgm_source_of(const sgm_gap *gaps, sgm_progress progress);
const sgm_device_info *sgm_describe(void);
"""
BREAKS = {
    "fields swapped": ("up, down; bool odd;", "down, up; bool odd;"),
    "fields swapped in a struct that grew": ("up, down; bool odd;", "down, up; bool odd; long a;"),
    "a field put between": ("up, down;", "up, by, down;"),
    "a field in the padding": ("bool odd;", "bool odd, even;"),
    "a field removed": (" bool odd;", ""),
    "a field renamed": ("bool odd;", "bool even;"),
    "a field's type": ("int64_t up", "double up"),
    "growth of an array's element": ("double onset;", "double onset, duration;"),
    "growth of what is passed by value": ("void *user; }", "void *user, *more; }"),
    "a parameter": ("int64_t count", "int count"),
    "a callback's parameter": ("double fraction", "float fraction"),
    "a function removed": ("const sgm_device_info *sgm_describe(void);", ""),
    "an enumerator put between": ("SGM_FULL,", "SGM_FULL, SGM_VALID,"),
    "an enumerator that no function takes": ("SGM_MIN, SGM_MAX", "SGM_MAX, SGM_MIN"),
    "an enumerator removed": (" SGM_SAME,", ""),
    "a marker's value": ("= -1", "= -2"),
}


@pytest.fixture(autouse=True)
def _abidiff():
    if not shutil.which("abidiff"):
        absent("abidiff", "`scripts/setup lint` installs it")


@pytest.mark.parametrize("change", BREAKS)
def test_a_break_is_caught(change):
    assert "changes summary" in abi.breaks(OLD, OLD.replace(*BREAKS[change]))


def test_additions_pass():
    new = OLD.replace("bool odd;", "bool odd; double gain;").replace("*name;", "*name; int units;")
    new = new.replace("SGM_SAME,", "SGM_SAME, SGM_VALID,").replace("count,", "samples,")
    new += "typedef struct sgm_more { int a; } sgm_more;\nvoid sgm_new(sgm_more *more);\n"
    assert abi.breaks(OLD, new) == ""
