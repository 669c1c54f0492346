"""Stand-ins for SciPy's functions, which hand a test's calls to Sigmill."""

import functools
import importlib
import inspect
import sys
from decimal import Decimal
from fractions import Fraction

import numpy as np

# Where SciPy's tests import functions from, besides the package and the module that defines them.
OTHER_HOMES = {
    "fft": ["scipy.fft._helper", "scipy.fft._pocketfft", "scipy.fft._duccfft"],
    "signal": ["scipy.signal.windows"],
}

ARRAY_PROTOCOLS = ("__array__", "__array_interface__")


def is_unsupported(value):
    """Whether it holds long doubles or Python objects."""
    if isinstance(value, list | tuple):
        return any(map(is_unsupported, value))
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.char in "gGO"
    if not isinstance(value, type) and any(hasattr(value, name) for name in ARRAY_PROTOCOLS):
        return is_unsupported(np.asarray(value))
    return isinstance(value, Decimal | Fraction)


def is_scipy_itself(frame):
    module = frame.f_globals.get("__name__", "")
    return module.startswith("scipy.") and ".tests." not in module


class Substitute:
    """Calls from SciPy's own code stay SciPy's, so that a test's reference is never ours. It equals
    the function that it replaces, because SciPy's test decorators look that up in a table."""

    def __init__(self, name, theirs, ours, suite):
        functools.update_wrapper(self, theirs)
        self.name, self.theirs, self.ours, self.suite = name, theirs, ours, suite

    def __call__(self, *args, **kwargs):
        result = self.suite.running
        if not result or self.name not in result.functions or is_scipy_itself(sys._getframe(1)):
            return self.theirs(*args, **kwargs)
        if is_unsupported([*args, *kwargs.values()]):
            result.unsupported.add(self.name)
            return self.theirs(*args, **kwargs)
        result.called.add(self.name)
        return self.ours(*args, **kwargs)

    def __eq__(self, other):
        return self.theirs == getattr(other, "theirs", other)

    def __hash__(self):
        return hash(self.theirs)

    def __reduce__(self):
        return functools.partial, (self.ours,)


def substitute(name, suite):
    family = "fft" if hasattr(importlib.import_module("scipy.fft"), name) else "signal"
    package = importlib.import_module(f"scipy.{family}")
    ours = getattr(importlib.import_module(f"sigmill.{family}"), name)
    defined_in = inspect.unwrap(getattr(package, name)).__module__ or ""
    for home in {package.__name__, defined_in, *OTHER_HOMES[family]}:
        module = sys.modules.get(home)
        if home.startswith("scipy.") and hasattr(module, name):
            setattr(module, name, Substitute(name, getattr(module, name), ours, suite))
