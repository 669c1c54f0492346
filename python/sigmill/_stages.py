"""The table of stages, and writing a stage from Python's values."""

from collections.abc import Iterable
from functools import cache
from itertools import count, takewhile
from typing import Any, NamedTuple

import numpy as np

from . import _c as c
from ._description import to_bytes
from ._work import begin


class OptionInfo(NamedTuple):
    """One option of a stage."""

    name: str
    values: str  # the form of its value: "N", or the choices as "causal|zero"
    default: str | None
    help: str


class StageInfo(NamedTuple):
    """One entry of `stages()`."""

    name: str
    arguments: str  # as in a usage line: "LO,HI"
    help: str
    options: tuple[OptionInfo, ...]


def _read_option(option: c.sgm_stage_option) -> OptionInfo:
    default = None if option.fallback is None else option.fallback.decode()
    return OptionInfo(option.name.decode(), option.values.decode(), default, option.help.decode())


def _read_stage(info: c.sgm_stage_info) -> StageInfo:
    options = tuple(_read_option(option[0]) for option in takewhile(bool, info.options))
    return StageInfo(info.name.decode(), info.arguments.decode(), info.help.decode(), options)


@cache
def _table() -> dict[str, StageInfo]:
    found = (_read_stage(info[0]) for info in takewhile(bool, map(c.sgm_stage_describe, count())))
    return {info.name: info for info in found}


def stages() -> list[StageInfo]:
    """Each stage that a Pipeline may have, with its arguments and options."""
    return list(_table().values())


def _find(name: str) -> StageInfo:
    if name not in _table():
        raise ValueError(f"there is no stage {name[:40]!r}; the stages are {', '.join(_table())}")
    return _table()[name]


def _word(text: str, what: str) -> str:
    if not text or any(mark in text for mark in ",= \t\n\v\f\r"):
        raise ValueError(f"{what} is {text!r}; it must be one word, with no comma or equals sign")
    return text


def _numbers(value: Any, what: str) -> np.ndarray[Any, Any]:
    work = begin(None, value)
    numbers = work.to_host(work.take(value))
    if numbers.dtype.kind not in "iuf":
        raise TypeError(f"{what} is of type {numbers.dtype}; it must be real numbers or a word")
    if numbers.size > c.SGM_MAX_TAPS:
        raise ValueError(f"{what} has {numbers.size} numbers; a stage takes 2^24 at most")
    if not (numbers.size and np.isfinite(numbers).all()):
        raise ValueError(f"{what} is {numbers!r}; it must have numbers, all of them finite")
    return numbers


def _option(value: Any, what: str) -> str:
    if isinstance(value, str):
        return _word(value, what)
    if np.iterable(value):
        return "+".join(_option(item, what) for item in value)
    # A plus would part a list, and a number's exponent does without.
    return repr(_numbers(value, what).item()).replace("+", "")


def stage(name: str, /, *arguments: Any, **options: Any) -> str:
    """The text of a stage, from Python's values: stage("fir", taps, phase="zero").

    Arguments are words, numbers or arrays, and keep all their digits. An option may be a list, as
    in exclude=[1, 10]. One that is None or an empty list is left out.
    """
    info, fields = _find(name), []
    for argument in arguments:
        if isinstance(argument, str):
            fields.append(_word(argument, f"an argument of {name}"))
            continue
        numbers = _numbers(argument, f"an argument of {name}")
        if numbers.ndim == 2 and any(option.name == "columns" for option in info.options):
            options.setdefault("columns", numbers.shape[1])
        elif numbers.ndim > 1 and (name, numbers.shape[1:]) != ("sos", (6,)):
            raise ValueError(
                f"an argument of {name} has shape {numbers.shape}; {info.arguments} "
                "is what it takes"
            )
        fields += map(repr, numbers.ravel().tolist())
    for key, value in options.items():
        if value is not None and (text := _option(value, key)):
            fields.append(f"{_word(key, 'an option')}={text}")
    return f"{name}:{','.join(fields)}" if fields else name


def split_stages(given: str | Iterable[str]) -> tuple[str, ...]:
    """One text for each stage. What depends on the signal is checked once there is one."""
    parts = [given] if isinstance(given, str) or not np.iterable(given) else given
    # As bytes, which have the library's idea of white space.
    texts = tuple(text.decode() for part in parts for text in to_bytes(part, "a stage").split())
    if len(texts) > c.SGM_MAX_STAGES:
        raise ValueError(f"there are {len(texts)} stages; the limit is {c.SGM_MAX_STAGES}")
    for text in texts:
        name, _, fields = text.partition(":")
        _find(name)
        if fields.startswith("@"):
            raise ValueError(
                f"stage {text[:60]!r} names a file, which only the command line reads; "
                f"load it, and write sigmill.stage({name!r}, numbers)"
            )
    return texts


def shorten(texts: Iterable[str]) -> str:
    """For showing, since a list of taps can take megabytes."""
    return " ".join(text if len(text) <= 60 else f"{text[:57]}..." for text in texts)
