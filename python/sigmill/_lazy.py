"""Signals of [channels, samples] that are read, or computed, only as they are sliced."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._description import Description
from ._handle import Handle
from ._indexing import Positions, index_lazily
from ._types import DType

# How many values are read at once: soon enough done for Ctrl-C, and little to hold beside a result.
_BLOCK_VALUES = 1 << 21


def _as_key(places: Positions, origin: int = 0) -> Any:
    if isinstance(places, range):
        return slice(places.start - origin, places[-1] + 1 - origin, places.step)
    return places - origin


class LazySignal(ABC):
    """A [channels, samples] signal that gives its physical values when it is indexed, as a NumPy
    array would. Threads may share it."""

    @property
    @abstractmethod
    def description(self) -> Description:
        """The channels, the rate and the length."""

    @abstractmethod
    def _read(self, first: int, out: NDArray[Any]) -> None:
        """Fills `out`, [channels, n] of self.dtype with any strides and n > 0, with the physical
        values from sample `first` on. Threads call it at the same time."""

    def _job(self) -> tuple[Handle, Handle]:
        """An sgm_recording and a fitted sgm_pipeline whose output is this signal. With these, a
        subclass can be written, plotted and so on."""
        raise NotImplementedError(f"a {type(self).__name__} is not made from a recording")

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.description.channels), self.description.samples or 0

    @property
    def ndim(self) -> int:
        return 2

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def dtype(self) -> DType:
        """The type of the physical values."""
        return self.description.dtype

    @property
    def rate(self) -> float | None:
        """In Hz; None if unknown."""
        return self.description.rate

    @property
    def duration(self) -> float | None:
        """In seconds; None if the rate is unknown."""
        return self.shape[1] / self.rate if self.rate else None

    @property
    def channel_names(self) -> tuple[str, ...]:
        return self.description.channel_names

    @property
    def units(self) -> tuple[str, ...]:
        return self.description.units

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Any:
        return index_lazily(key, self.shape, self._gather)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError(f"a {type(self).__name__} is not in memory, so it must be copied")
        return np.asarray(self[...], dtype)

    def _gather(self, channels: Positions, samples: Positions) -> NDArray[Any]:
        """Reads in blocks, so memory follows the result and not the span that it is taken from."""
        result = np.empty((len(channels), len(samples)), self.dtype)
        rows, done = len(self), 0
        span = max(_BLOCK_VALUES // max(rows, 1), 1)
        while result.size and done < len(samples):
            first = int(samples[done])
            end = bisect_left(samples, first + span, done)
            count = int(samples[end - 1]) + 1 - first
            if (rows, count) == (len(channels), end - done):
                self._read(first, result[:, done:end])
            else:
                block = np.empty((rows, count), result.dtype)
                self._read(first, block)
                result[:, done:end] = block[:, _as_key(samples[done:end], first)][_as_key(channels)]
            done = end
        return result
