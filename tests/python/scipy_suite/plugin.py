"""The pytest plugin that picks SciPy's tests, and records what each called and how it ended."""

import contextlib
import functools
import inspect
import random
import re
from dataclasses import dataclass, field

import pytest
from substitute import Substitute, substitute

WORDING = "the same kind of exception or warning, in other words"

# Shorter lists of a parameter's values stay whole, so that their cases keep their numbered names.
MANY_VALUES = 30


@dataclass
class Result:
    name: str
    test: str  # of which it is one case
    functions: set  # those that are ours in its module
    called: set = field(default_factory=set)
    unsupported: set = field(default_factory=set)  # those left to SciPy, for their arguments' types
    reworded: list = field(default_factory=list)
    error: str = ""
    skipped: bool = False
    pattern: str = ""  # that lists it
    reason: str = ""

    @property
    def outcome(self):
        if self.error and self.called and not self.pattern:
            return "failed"
        if self.unsupported:
            return "set aside"
        return "listed" if self.error or self.reworded else "passed"


def words_in(code):
    yield from code.co_names
    for constant in code.co_consts:
        if inspect.iscode(constant):
            yield from words_in(constant)
        else:
            yield from constant if isinstance(constant, tuple) else [constant]


def words_of(value):
    """The names that a value's code uses, or that it stands for."""
    if isinstance(value, Substitute):
        return [value.name]
    if isinstance(value, str):
        return [value]
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [word for each in value[:100] for word in words_of(each)]
    if isinstance(value, functools.partial):
        return words_of(value.func)
    if ".tests." not in (getattr(value, "__module__", None) or ""):
        return []
    if inspect.isclass(value):
        return words_of(dict(vars(value)))
    code = getattr(inspect.unwrap(value), "__code__", None)
    return [word for word in words_in(code) if isinstance(word, str)] if code else []


@functools.cache
def reachable(function, owner, module):
    """The names in a test, and in the methods and helpers that it may call."""
    seen, waiting = set(), ["setup_method", "setup_class", *words_of(function)]
    while waiting:
        word = waiting.pop()
        if word not in seen:
            seen.add(word)
            waiting += words_of([getattr(owner, word, None), getattr(module, word, None)])
    return seen


def may_call(item, functions):
    """Spares the time of the tests that cannot call us. Only a real call makes a test count."""
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    words = reachable(getattr(item.function, "__func__", item.function), item.cls, item.module)
    return not (functions.isdisjoint(words) and functions.isdisjoint(words_of(parameters)))


def matches(pattern, name):
    return re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), name)


class Suite:
    def __init__(self, files, differences, share, cases, seed):
        self.files, self.differences = files, differences
        self.share, self.cases, self.chance = share, cases, random.Random(seed)
        self.results, self.running, self.quiet = [], None, True

    def pytest_sessionstart(self):
        for name in set().union(*self.files.values()):
            substitute(name, self)
        pytest.raises = self.ignoring_wording(pytest.raises, lambda found: [found.value])
        pytest.warns = self.ignoring_wording(pytest.warns, lambda found: [w.message for w in found])

    def ignoring_wording(self, expect, messages_of):
        """A test goes on after a message in other words, and then counts as listed."""

        @contextlib.contextmanager
        def context(match, *args, **kwargs):
            with expect(*args, **kwargs) as found:
                yield found
            messages = [str(message) for message in messages_of(found)]
            if not any(re.search(match, message) for message in messages):
                self.running.reworded.append(f"{match!r} is {messages[0]!r}")

        def lenient(*args, match=None, **kwargs):
            if match is None or len(args) > 1:
                return expect(*args, **kwargs)
            return context(match, *args, **kwargs)

        return lenient

    @pytest.hookimpl(wrapper=True)
    def pytest_generate_tests(self, metafunc):
        """Some tests have thousands of cases, which take long even to name."""
        parametrize = metafunc.parametrize

        def with_fewer(names, values, *args, **kwargs):
            values = list(values)
            if self.cases and len(values) > MANY_VALUES and not args and not kwargs.get("ids"):
                values = self.chance.sample(values, min(self.cases, len(values)))
            parametrize(names, values, *args, **kwargs)

        metafunc.parametrize = with_fewer
        yield
        if self.cases and len(metafunc._calls) > self.cases:
            metafunc._calls = self.chance.sample(metafunc._calls, self.cases)

    def pytest_collection_modifyitems(self, items):
        items[:] = [
            item
            for item in items
            if self.chance.random() < self.share and may_call(item, self.files[item.path])
        ]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item):
        name, test = item.nodeid.split("/tests/")[-1], item.nodeid.partition("[")[0]
        result = self.running = Result(name, test, self.files[item.path])
        handled = yield
        self.running = None
        if result.error:
            result.pattern = next((p for p in self.differences if matches(p, result.name)), "")
        result.reason = self.differences.get(result.pattern, WORDING)
        if (result.called or result.unsupported) and not result.skipped:
            self.results.append(result)
        return handled

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item, call):
        report = yield
        self.running.skipped |= report.skipped
        if report.failed and call.excinfo:
            lines = [
                entry.lineno + 1 for entry in call.excinfo.traceback if entry.path == item.path
            ]
            words = " ".join(call.excinfo.exconly().split())
            self.running.error = f"line {', '.join(map(str, lines))}: {words[:300]}"
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self):
        return ("", "", "") if self.quiet else None
