"""NumPy's indexing, for [channels, samples] that are not in memory."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Places along one axis, in rising order.
Positions = range | NDArray[np.int64]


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


def index_lazily(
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
