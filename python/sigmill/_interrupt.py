"""Stopping a long call of the library on Ctrl-C."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from . import _c as c

# The arguments of sgm_progress are not needed, and a generator's __next__ takes none.
_Poll = ctypes.CFUNCTYPE(ctypes.c_bool)


def _poll(raised: list[BaseException]) -> Iterator[bool]:
    """Signal handlers run whenever the library calls back. A plain function would get their
    exception on entry, where ctypes drops it; a generator is resumed inside its `try`."""
    try:
        while True:
            yield True
    except GeneratorExit:
        return
    except BaseException as error:
        raised.append(error)
    while True:
        yield False


@contextmanager
def interruptible() -> Iterator[Any]:
    """Gives an sgm_progress that cancels the call once a signal's handler raises an exception,
    which is then raised here."""
    raised: list[BaseException] = []
    poll = _poll(raised)
    next(poll)
    try:
        yield ctypes.cast(_Poll(poll.__next__), c.sgm_progress)
    finally:
        if raised:
            raise raised[0] from None
