"""Long calls of the library that call back into Python.

Python runs a signal's handler in whatever the main thread executes, and ctypes drops the
exceptions of a callback, so Ctrl-C could be lost there, along with the callback's work. Such a call
therefore gets a thread of its own, while the caller waits.
"""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

from . import _c as c

Progress = Callable[[float], object]

_T = TypeVar("_T")

_SECONDS_BETWEEN_REPORTS = 0.1


class Errand:
    """What a call and its waiting caller share."""

    def __init__(self) -> None:
        self.share = 0.0
        self.is_wanted = True
        self.error: BaseException | None = None

    def reporter(self, begin: float = 0.0, end: float = 1.0) -> Any:
        """An sgm_progress for a step that takes the share from `begin` to `end`."""

        def report(_: object, fraction: float) -> bool:
            self.share = begin + (end - begin) * fraction
            return self.is_wanted

        return c.sgm_progress(report)

    def fail(self, error: BaseException) -> None:
        """Keeps the first error, which is the cause of any later one."""
        self.error = self.error or error


def run_in_background(call: Callable[[Errand], _T], progress: Progress | None = None) -> _T:
    """The result of `call`. An exception while waiting for it cancels it, and is then raised."""
    errand, ended = Errand(), threading.Event()
    results: list[_T] = []

    def work() -> None:
        try:
            results.append(call(errand))
        except BaseException as error:
            errand.fail(error)
        finally:
            ended.set()

    report = progress or (lambda _: None)
    report(0.0)
    thread = threading.Thread(target=work, name="sigmill")
    try:
        thread.start()
        while not ended.wait(_SECONDS_BETWEEN_REPORTS):
            report(errand.share)
    finally:
        errand.is_wanted = False
        if thread.is_alive():
            thread.join()
    if errand.error:
        raise errand.error
    report(1.0)
    return results[0]
