"""All that defines a pipeline, as a value that never changes, and its stored form."""

import operator
from binascii import a2b_base64, b2a_base64
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from math import isclose
from typing import Any

import numpy as np

from . import _c as c
from ._compiled import Compiled, Fits
from ._description import Channel, Description, check_version, to_signal
from ._devices import open_device, open_with_threads
from ._handle import Handle, create
from ._ops.arguments import whole
from ._stages import split_stages
from ._types import TYPES, DType, View, compute_type, describe
from ._work import Work, begin

FORMAT = 1

# A recording's calibrated rate counts as the nominal one within this, as it does for `resample`.
_RATE_TOLERANCE = 1e-4

# How many signals a recipe stays ready for.
_KEPT = 16

# A fit reads stretches of so many samples, and each is fetched at once if it has at most so many
# values.
_STRETCH, _MOST_FETCHED = 10_000, 1 << 26

_shares_cpu: ContextVar[bool] = ContextVar("shares_cpu", default=False)


@contextmanager
def sharing_cpu(shares: bool = True) -> Iterator[None]:
    """For a task that is one of many, which together keep the processors busy: it gets one."""
    token = _shares_cpu.set(shares)
    try:
        yield
    finally:
        _shares_cpu.reset(token)


def is_cpu(device: str) -> bool:
    return device.partition(":")[0] == "cpu"


@dataclass(frozen=True, eq=False)
class Recipe:
    stages: tuple[str, ...]
    rate: float | None
    channels: tuple[Channel, ...] | None
    device: str | None
    memory_limit: int | None
    fits: Fits
    _ready: dict[Hashable, Compiled] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.device, str | None):
            raise TypeError(f"device is {self.device!r}; it must be a name, such as 'cuda:0'")

    def __reduce__(self) -> tuple[Any, ...]:
        """Without what it has made ready. Dask sends a recipe that is in use between workers."""
        return from_state, (to_state(self),)

    def open_device(self) -> Handle:
        """For arrays on the host."""
        name = self.device or "auto"
        if _shares_cpu.get() and (name == "auto" or is_cpu(name)):
            return open_with_threads(name, 1)
        return open_device(self.device)

    def for_recording(self, own: Description) -> Description:
        """A recording's description, with what this adds to it. Its scale stays its own."""
        if self.rate and own.rate and not isclose(self.rate, own.rate, rel_tol=_RATE_TOLERANCE):
            raise ValueError(
                f"the pipeline is for {self.rate:g} Hz, and the signal has {own.rate:g} Hz; "
                "leave the pipeline's rate out"
            )
        channels = own.channels
        if self.channels is not None:
            self._check_count(len(channels))
            channels = tuple(
                replace(given, gain=kept.gain, offset=kept.offset, unit=given.unit or kept.unit)
                for given, kept in zip(self.channels, channels, strict=True)
            )
        return replace(own, channels=channels, rate=own.rate or self.rate)

    def _check_count(self, count: int) -> None:
        if self.channels is not None and count != len(self.channels):
            raise ValueError(
                f"the signal has {count} channels, and the pipeline describes {len(self.channels)}"
            )

    def _signal(self, dtype: DType, channels: int, samples: int | None) -> Handle:
        self._check_count(channels)
        if self.channels is not None:
            return to_signal(
                Description(self.channels, rate=self.rate, samples=samples, stored_type=dtype)
            )
        length = c.SGM_UNKNOWN_LENGTH if samples is None else samples
        return create(
            c.sgm_signal_create, c.sgm_signal_free, TYPES[dtype], channels, length, self.rate or 0.0
        )

    def compile(self, device: Handle, signal: Handle) -> Compiled:
        text = " ".join(self.stages).encode()
        return Compiled(device, signal, text, self.memory_limit or 0, self.fits)

    def ready(self, device: Handle, dtype: DType, channels: int, samples: int | None) -> Compiled:
        """For an array. What still has to be fitted is made anew, for the caller to fit."""
        key = device.value, dtype, channels, samples
        if (compiled := self._ready.get(key)) is None:
            compiled = self.compile(device, self._signal(dtype, channels, samples))
            if compiled.is_fitted:
                self._ready[key] = compiled
                for oldest in list(self._ready)[:-_KEPT]:
                    with suppress(KeyError):  # another thread was first
                        del self._ready[oldest]
        return compiled

    def fitted_by(self, compiled: Compiled, fetch: Callable[[int, int], Any]) -> "Recipe":
        """Fits what has yet to be. fetch(first, end) gives that much of the input, or what there
        is, as an array of any kind. It may be slow, so the library's small reads are gathered."""
        if compiled.is_fitted:
            return self
        stretch = compiled.usual_reach(_STRETCH)
        start, held = 0, np.empty((0, 0))

        def read(first: int, block: c.sgm_array) -> None:
            nonlocal start, held
            channels, count = block.size[:2]
            if not start <= first <= first + count <= start + held.shape[1]:
                ahead = max(count, min(stretch, _MOST_FETCHED // channels))
                start, held = first, _on_host(fetch(first, first + ahead))
            part = held[:, first - start : first - start + count]
            c.sgm_copy(open_device("cpu"), None, describe(part), block)

        compiled.fit_reader(read)
        return replace(self, fits=compiled.fits())

    def then(self, after: "Recipe") -> "Recipe":
        """These stages, which are fitted, and then those. The later settings win."""
        shifted = {len(self.stages) + place: fit for place, fit in after.fits.items()}
        return replace(
            self,
            stages=self.stages + after.stages,
            device=after.device or self.device,
            memory_limit=after.memory_limit or self.memory_limit,
            fits={**self.fits, **shifted},
        )


def _on_host(x: Any) -> View:
    work = begin(None, x)
    return work.to_host(take_stored(work, x))


def stored_type(dtype: DType) -> DType:
    """The type in which the library takes a signal of this one."""
    native = dtype.newbyteorder("=")
    return native if native in TYPES else compute_type(native)


def take_stored(work: Work, x: Any) -> View:
    """A view of a signal. Integers stay as they are, since the library converts as it goes."""
    view = work.take(x)
    return view if view.dtype in TYPES else work.cast(view, compute_type(view.dtype))


def to_state(recipe: Recipe) -> dict[str, Any]:
    """As built-in types alone, which JSON can hold too. docs/python-pipelines.md states it."""
    channels = recipe.channels
    return {
        "format": FORMAT,
        "stages": list(recipe.stages),
        "rate": recipe.rate,
        "channels": None if channels is None else [dict(vars(channel)) for channel in channels],
        "device": recipe.device,
        "memory_limit": recipe.memory_limit,
        "fits": [
            {
                "stage": place,
                "shape": list(fit.shape),
                "values": b2a_base64(fit.astype("<f8").tobytes(), newline=False).decode(),
            }
            for place, fit in sorted(recipe.fits.items())
        ],
    }


def _read_fit(entry: dict[str, Any]) -> np.ndarray[Any, Any]:
    rows, columns = entry["shape"]
    values = np.frombuffer(a2b_base64(entry["values"]), "<f8")
    return values.astype(np.float64, copy=False).reshape(rows, columns)


def from_state(state: dict[str, Any]) -> Recipe:
    try:
        check_version("Pipeline", state["format"], FORMAT)
        channels = state["channels"]
        return make_recipe(
            state["stages"],
            state["rate"],
            None if channels is None else [Channel(**channel) for channel in channels],
            state["device"],
            state["memory_limit"],
            {operator.index(entry["stage"]): _read_fit(entry) for entry in state["fits"]},
        )
    except KeyError as missing:
        raise ValueError(f"this is not a stored Pipeline: it has no {missing}") from None


def make_recipe(
    stages: str | Iterable[str],
    rate: float | None,
    channels: Iterable[str | Channel] | int | None,
    device: str | None,
    memory_limit: int | None,
    fits: Fits,
) -> Recipe:
    """From a caller's values, which it checks."""
    texts = split_stages(stages)
    if stray := [place for place in fits if not 0 <= place < len(texts)]:
        raise ValueError(f"there is a fit for stage {stray[0]}, of only {len(texts)} stages")
    checked = Description(0 if channels is None else channels, rate=rate)
    described = None if channels is None else checked.channels
    limit = None if memory_limit is None else whole("memory_limit", memory_limit, 1)
    return Recipe(texts, checked.rate, described, device, limit, fits)
