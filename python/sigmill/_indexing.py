"""NumPy's indexing, for [channels, samples] that are not in memory."""

import operator
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._types import DType

# Places along one axis, in rising order.
Positions = range | NDArray[np.int64]

# What is read at once: soon enough done for Ctrl-C, and little to hold beside a result.
_BLOCK_VALUES = 1 << 21
_BLOCK_SAMPLES = 1 << 18


def _as_index(item: Any) -> Any:
    """None, an Ellipsis, a slice, an int, or an array of integers or booleans."""
    if item is None or item is Ellipsis or isinstance(item, slice):
        return item
    if isinstance(item, int | np.integer) and not isinstance(item, bool):
        return operator.index(item)
    array = np.asarray(item)
    if array.size == 0 and not isinstance(item, np.ndarray):
        return array.astype(np.int64)
    if array.dtype.kind not in "biu":
        raise IndexError(
            f"an index is {item!r}; it must be an integer, a slice, ..., None, or an array of "
            "integers or booleans"
        )
    return array


def _axes_taken(index: Any) -> int:
    if index is None or index is Ellipsis:
        return 0
    return index.ndim if isinstance(index, np.ndarray) and index.dtype == bool else 1


def _narrow(index: Any, size: int, axis: int) -> tuple[Positions, Any]:
    """The places that an index touches, and the index that does the same to just those."""
    if isinstance(index, slice):
        places = range(size)[index]
        return (places, slice(None)) if places.step > 0 else (places[::-1], slice(None, None, -1))
    for extreme in (int(np.min(index)), int(np.max(index))) if np.size(index) else ():
        if not -size <= extreme < size:
            raise IndexError(f"index {extreme} is out of bounds for axis {axis} with size {size}")
    if isinstance(index, int):
        return range(index % size, index % size + 1), 0
    unique, inverse = np.unique(index.astype(np.int64) % max(size, 1), return_inverse=True)
    return unique, inverse.reshape(index.shape)


def _index(
    key: Any, shape: tuple[int, int], gather: Callable[[Positions, Positions], NDArray[Any]]
) -> Any:
    """What an array of this shape gives for `key`, from gather(channels, samples) alone."""
    indices = [_as_index(item) for item in (key if isinstance(key, tuple) else (key,))]
    taken = sum(map(_axes_taken, indices))
    if taken > 2:
        raise IndexError(f"too many indices: there are 2 axes, but {taken} were indexed")
    if sum(index is Ellipsis for index in indices) > 1:
        raise IndexError("an index can have only one ellipsis")

    places: list[Positions] = [range(size) for size in shape]
    narrowed, axis = [], 0
    for index in indices:
        count = _axes_taken(index)
        if count == 0:
            narrowed.append(index)
            axis += 2 - taken if index is Ellipsis else 0
            continue
        is_mask = isinstance(index, np.ndarray) and index.dtype == bool
        if is_mask and index.shape != shape[axis : axis + count]:
            raise IndexError(
                f"a boolean index has shape {index.shape}; it must be {shape[axis : axis + count]}"
            )
        for part in index.nonzero() if is_mask else (index,):
            places[axis], within = _narrow(part, shape[axis], axis)
            narrowed.append(within)
            axis += 1
    return gather(*places)[tuple(narrowed)]


def block_length(channels: int) -> int:
    """How many samples of so many channels to handle at once."""
    return min(max(_BLOCK_VALUES // max(channels, 1), 1), _BLOCK_SAMPLES)


def _blocks(samples: Positions, span: int, gap: int) -> Iterator[slice]:
    """Cuts `samples` into runs that cover at most `span`, with no step over `gap` in them."""
    done = 0
    ends: Iterable[int]
    while done < len(samples):
        end = bisect_left(samples, int(samples[done]) + span, done)
        if isinstance(samples, range):
            ends = range(done + 1, end) if samples.step > gap else range(0)
        else:
            ends = (np.flatnonzero(np.diff(samples[done:end]) > gap) + done + 1).tolist()
        for stop in (*ends, end):
            yield slice(done, stop)
            done = stop


def _as_key(places: Positions, origin: int = 0) -> Any:
    if isinstance(places, range):
        return slice(places.start - origin, places[-1] + 1 - origin, places.step)
    return places - origin


class LazyArray(ABC):
    """[channels, samples] of which only what is indexed is read."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]: ...

    @property
    @abstractmethod
    def dtype(self) -> DType: ...

    @abstractmethod
    def _read(self, first: int, out: NDArray[Any]) -> None:
        """Fills `out`, [channels, n] of self.dtype with any strides and n > 0, with the values
        from sample `first` on. Threads call it at the same time."""

    def _span(self) -> int:
        """The most samples to read at once."""
        return block_length(len(self))

    def _longest_gap(self) -> int:
        """Past so many unwanted samples, a new read is faster than reading through them."""
        return self._span()

    @property
    def ndim(self) -> int:
        return 2

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Any:
        return _index(key, self.shape, self._gather)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError(f"a {type(self).__name__} is not in memory, so it must be copied")
        return np.asarray(self[...], dtype)

    def _gather(self, channels: Positions, samples: Positions) -> NDArray[Any]:
        """Reads in blocks, so memory follows the result and not the span that it is taken from."""
        result = np.empty((len(channels), len(samples)), self.dtype)
        if result.size == 0:
            return result
        rows = len(self)
        for run in _blocks(samples, self._span(), self._longest_gap()):
            wanted, out = samples[run], result[:, run]
            first = int(wanted[0])
            shape = (rows, int(wanted[-1]) + 1 - first)
            if shape == out.shape:
                self._read(first, out)
            else:
                block = np.empty(shape, result.dtype)
                self._read(first, block)
                out[...] = block[_as_key(channels)][:, _as_key(wanted, first)]
        return result
