"""The names that scripts rely on: Python's, the commands' and the stages'. Running this file writes
their records anew. Each line is a name, and then what it offers."""

import dataclasses
import inspect
import re
import sys
from importlib import import_module

from program import BUILD, REPOSITORY, commands, sigmill

RECORDS = REPOSITORY / "tests" / "interface"

# The other classes' instances come from functions.
MADE_BY_USERS = (
    ".Channel",
    ".Description",
    ".Pipeline",
    ".Pyramid",
    ".RemoteViewer",
    ".RunningCovariance",
    ".RunningMoments",
    ".Writer",
)


def parameters(function):
    """Each with its place if it may be given by place, and with its default."""
    for place, one in enumerate(inspect.signature(function).parameters.values()):
        if one.name != "self":
            start = f"{place}:" if one.kind < one.VAR_POSITIONAL else ""
            end = "" if one.default is one.empty else f"={one.default!r}"
            yield (start + one.name + end).replace(" ", "")


def members(name, kind):
    is_tuple = issubclass(kind, tuple)
    fields = (
        [one.name for one in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    )
    own = {n for n in {*dir(kind), *fields} if n[0] != "_"} - {*dir(tuple if is_tuple else object)}
    places = [f"{place}:{field}" for place, field in enumerate(kind._fields)] if is_tuple else []
    yield name, places + sorted(own - {*dir(Warning), *getattr(kind, "_fields", ())})
    for member in sorted(own | {"__init__", "__call__"}):
        method = getattr(kind, member, None)
        if inspect.isfunction(method) and (member != "__init__" or name.endswith(MADE_BY_USERS)):
            yield f"{name}.{member}", parameters(method)


def python_names():
    for module in map(import_module, ("sigmill", "sigmill.fft", "sigmill.signal")):
        for name in sorted(module.__all__):
            value, name = getattr(module, name), f"{module.__name__}.{name}"
            if inspect.isclass(value):
                yield from members(name, value)
            else:
                yield name, parameters(value) if callable(value) else ()


def with_choices(name, values):
    choices = values.split("|") if re.fullmatch(r"[\w-]+(\|[\w-]+)+", values) else []
    return [name, *(f"{name}={choice}" for choice in choices)]


def command_names():
    for command in commands():
        options = re.findall(r"^  (--[\w-]+) ?(\S*)", sigmill(command, "--help").stdout, re.M)
        yield command, [word for option in options for word in with_choices(*option)]


def stage_names():
    for stage in import_module("sigmill").stages():
        words = [word for one in stage.options for word in with_choices(one.name, one.values)]
        yield stage.name, words + [f"{o.name}:{o.default}" for o in stage.options if o.default]


LISTS = {"python.txt": python_names, "commands.txt": command_names, "stages.txt": stage_names}


def text_of(record):
    return "".join(" ".join([name, *words]) + "\n" for name, words in LISTS[record]())


def promises(text):
    return {(line[0], word) for line in map(str.split, text.splitlines()) for word in line}


if __name__ == "__main__":
    sys.path.insert(0, str(BUILD / "python"))
    for record in LISTS:
        (RECORDS / record).write_text(text_of(record))
