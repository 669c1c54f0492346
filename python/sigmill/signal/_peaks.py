"""find_peaks, peak_prominences and peak_widths."""

from functools import lru_cache
from math import inf
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from .. import _c as c
from .._handle import Handle
from .._ops.arguments import Host, computed, real_only, reals
from .._ops.events import FIELDS_OF, PEAK_COLUMNS, column, distance_of, peak_table, wlen_of
from .._types import FLOAT64, Array, View
from .._work import Work, begin, new_plan

# The conditions in the order in which they apply; the distance comes after the first three.
_FIELDS_OF = {
    "plateau_size": FIELDS_OF["plateau_size"],
    "height": range(c.SGM_PEAK_AMPLITUDE, c.SGM_PEAK_AMPLITUDE + 1),
    **FIELDS_OF,
}
_BEFORE_DISTANCE = ("plateau_size", "height", "threshold")

# The fields that a condition bounds.
_BOUNDED = {
    "plateau_size": [c.SGM_PEAK_PLATEAU_SIZE],
    "height": [c.SGM_PEAK_AMPLITUDE],
    "threshold": [c.SGM_PEAK_LEFT_THRESHOLD, c.SGM_PEAK_RIGHT_THRESHOLD],
    "prominence": [c.SGM_PEAK_PROMINENCE],
    "width": [c.SGM_PEAK_WIDTH],
}

_KEYS = ["peak_heights" if name == "amplitude" else f"{name}s" for name in PEAK_COLUMNS]

Bounds = tuple[Any, Any]  # each a float, or an array with a value for each sample


def _signal(work: Work, x: Array) -> View:
    view = work.take(x)
    if view.ndim != 1:
        raise ValueError(
            f"`x` must be a 1-D array, and has {view.ndim} axes; sigmill.peaks() takes more"
        )
    return computed(work, real_only(view))


def _bound(work: Work, name: str, value: Any, absent: float, samples: int) -> Any:
    if value is None or isinstance(value, float | int):
        return absent if value is None else float(value)
    values = reals(work, name, value)
    if values.shape not in [(), (samples,)]:
        side = "lower" if absent < 0 else "upper"
        raise ValueError(
            f"the array size of {side} bounds on `{name}` is {values.shape}; it must be that of x, "
            f"({samples},)"
        )
    return values if values.ndim else float(values)


def _bounds(work: Work, name: str, given: Any, samples: int) -> Bounds:
    is_pair = len(given) == 2 if isinstance(given, list | tuple) else np.shape(given)[:1] == (2,)
    least, most = given if is_pair else (given, None)
    return _bound(work, name, least, -inf, samples), _bound(work, name, most, inf, samples)


def _is_plain(bounds: Bounds) -> bool:
    """Whether the library takes them. It refuses those that nothing can meet."""
    least, most = bounds
    return isinstance(least, float) and isinstance(most, float) and least <= most


def _widest(bounds: Bounds) -> tuple[float, float]:
    """Plain bounds that pass all that these do."""
    least = float(np.fmin.reduce(bounds[0], axis=None, initial=inf))
    most = float(np.fmax.reduce(bounds[1], axis=None, initial=-inf))
    return least, max(least, most)


def _select(table: Host, conditions: dict[str, Bounds]) -> Host:
    samples = table[c.SGM_PEAK_SAMPLE].astype(np.intp)
    passes = np.ones(samples.size, bool)
    for name, bounds in conditions.items():
        least, most = (end if isinstance(end, float) else end[samples] for end in bounds)
        for field in _BOUNDED[name]:
            passes &= (least <= table[field]) & (table[field] <= most)
    return table.take(np.flatnonzero(passes), axis=1)


def _space(table: Host, distance: int) -> Host:
    """The library applies the distance, to a signal of just these peaks with short gaps."""
    samples = table[c.SGM_PEAK_SAMPLE].astype(np.intp)
    gaps = samples[1:] - samples[:-1]
    if not (gaps < distance).any():
        return table
    places = np.concatenate(([1], np.minimum(gaps, distance))).cumsum()
    alone = np.full(places[-1] + 2, -inf)
    alone[places] = table[c.SGM_PEAK_AMPLITUDE]
    kept = peak_table(begin("cpu"), alone, c.SGM_PEAK_SAMPLE + 1, distance=distance)
    is_kept = np.zeros(alone.size, bool)
    is_kept[kept[c.SGM_PEAK_SAMPLE].astype(np.intp)] = True
    return table.take(np.flatnonzero(is_kept[places]), axis=1)


class _Request(NamedTuple):
    fields: int
    options: dict[str, Any]
    conditions: dict[str, Bounds]
    properties: list[int]  # the fields that the caller gets


def _request(
    conditions: dict[str, Bounds], distance: float | None, wlen: float | None, rel_height: float
) -> _Request:
    options: dict[str, Any] = {"distance": distance_of(distance)}
    if "prominence" in conditions or "width" in conditions:
        options["wlen"] = wlen_of(wlen)
    if "width" in conditions:
        options["rel_height"] = float(rel_height)
    wanted = dict.fromkeys(field for name in conditions for field in _FIELDS_OF[name])
    return _Request(max(wanted, default=c.SGM_PEAK_SAMPLE) + 1, options, conditions, [*wanted])


@lru_cache(maxsize=128)
def _plain_request(given: tuple[Any, ...], *options: Any) -> _Request:
    """The usual request, which is read only once. Any but plain bounds are a TypeError."""
    conditions = {}
    for name, bounds in zip(_FIELDS_OF, given, strict=True):
        if bounds is not None:
            least, most = (
                bounds if isinstance(bounds, tuple) and len(bounds) == 2 else (bounds, None)
            )
            ends = -inf if least is None else least, inf if most is None else most
            if not (isinstance(ends[0], Real) and isinstance(ends[1], Real) and ends[0] <= ends[1]):
                raise TypeError(name)
            conditions[name] = float(ends[0]), float(ends[1])
    return _request(conditions, *options)


def _find_by_any_bounds(work: Work, x: View, request: _Request) -> View:
    """The library finds what the loosest bounds allow, and the host picks from that."""
    fields, options, conditions, _ = request
    early = {name: ends for name, ends in conditions.items() if name in _BEFORE_DISTANCE}
    late = {name: ends for name, ends in conditions.items() if name not in early}
    if options["distance"] == 1 or all(map(_is_plain, early.values())):
        loose = {name: _widest(ends) for name, ends in conditions.items()}
        table = peak_table(work, x, fields, **options, **loose)
        return (
            table
            if all(map(_is_plain, conditions.values()))
            else _select(work.to_host(table), conditions)
        )
    # Peaks that are to fail a later condition still compete for the distance.
    loose = {name: _widest(ends) for name, ends in early.items()}
    table = peak_table(work, x, fields, **{**options, "distance": 1}, **loose)
    return _select(_space(_select(work.to_host(table), early), options["distance"]), late)


def find_peaks(
    x: Array,
    height: Any = None,
    threshold: Any = None,
    distance: float | None = None,
    prominence: Any = None,
    width: Any = None,
    wlen: float | None = None,
    rel_height: float = 0.5,
    plateau_size: Any = None,
    *,
    device: str | None = None,
) -> tuple[Array, dict[str, Array]]:
    """The samples at which a 1-D signal has peaks, and the properties that the conditions measure.

    A condition is its least value or a pair (least, most), of which each may be None, a number, or
    an array as long as x. `distance` keeps the higher of two close peaks, or else the later.
    """
    work = begin(device, x)
    view = _signal(work, x)
    given = plateau_size, height, threshold, prominence, width
    try:
        request = _plain_request(given, distance, wlen, rel_height)
    except TypeError:
        request = None
    if request is None:
        named = zip(_FIELDS_OF, given, strict=True)
        conditions = {name: _bounds(work, name, g, view.size) for name, g in named if g is not None}
        request = _request(conditions, distance, wlen, rel_height)
        table = _find_by_any_bounds(work, view, request)
    else:
        table = peak_table(work, view, request.fields, **request.options, **request.conditions)
    properties = {_KEYS[i]: column(work, PEAK_COLUMNS[i], table[i]) for i in request.properties}
    return column(work, "sample", table[c.SGM_PEAK_SAMPLE]), properties


def _measure_plan(
    device: Handle, x: c.sgm_array, fields: int, wlen: int, rel_height: float, has_bases: bool
) -> Handle:
    options = c.SGM_PEAK_MEASURE_DEFAULTS(
        fields=fields, wlen=wlen, rel_height=rel_height, has_bases=has_bases
    )
    return new_plan(c.sgm_peak_measure_plan, device, x, options)


def _table_of(work: Work, peaks: Array, fields: int) -> View:
    """[fields, peaks], with their channel and their samples."""
    samples = np.asarray(peaks) if isinstance(peaks, list | tuple) else work.take(peaks)
    if samples.size and samples.dtype.kind not in "iu":
        raise TypeError(f"cannot safely cast `peaks` from {samples.dtype} to sample numbers")
    if samples.ndim != 1:
        raise ValueError(f"`peaks` must be a 1-D array, and has {samples.ndim} axes")
    table = work.empty((fields, samples.size), FLOAT64)
    work.fill(table[c.SGM_PEAK_MEASURE_CHANNEL], 0)
    work.copy(samples, table[c.SGM_PEAK_MEASURE_SAMPLE])
    return table


def _measure(work: Work, x: View, table: View, *options: Any) -> None:
    work.run(work.plan(_measure_plan, x, table.shape[0], *options), [x], [table.swapaxes(0, 1)])


def peak_prominences(
    x: Array, peaks: Array, wlen: float | None = None, *, device: str | None = None
) -> tuple[Array, Array, Array]:
    """How far each of the samples `peaks` is above the higher of its bases, and those two bases.

    A base is the lowest sample before the signal rises above the peak, within a window of `wlen`.
    """
    work = begin(device, x)
    view = _signal(work, x)
    table = _table_of(work, peaks, c.SGM_PEAK_MEASURE_WIDTH)
    _measure(work, view, table, wlen_of(wlen), 0.5, False)
    prominences, left, right = (
        table[i] for i in range(c.SGM_PEAK_MEASURE_PROMINENCE, table.shape[0])
    )
    return (
        column(work, "prominence", prominences),
        column(work, "left_base", left),
        column(work, "right_base", right),
    )


def _set_bases(work: Work, table: View, data: Any) -> None:
    prominences, left, right = data
    for field, values in enumerate((prominences, left, right), c.SGM_PEAK_MEASURE_PROMINENCE):
        if values is None:
            raise TypeError("`prominence_data` holds None; pass what peak_prominences() gives")
        view = real_only(work.take(values), "prominence_data")
        if view.shape != table.shape[1:]:
            raise ValueError(
                f"arrays in `prominence_data` must have the same shape as `peaks`, "
                f"{table.shape[1:]}, and one has {view.shape}"
            )
        work.copy(view, table[field])


def peak_widths(
    x: Array,
    peaks: Array,
    rel_height: float = 0.5,
    prominence_data: tuple[Array, Array, Array] | None = None,
    wlen: float | None = None,
    *,
    device: str | None = None,
) -> tuple[Array, Array, Array, Array]:
    """Each peak's width, the height at which it was measured, and where it begins and ends.

    That height is `rel_height` prominences below the peak. `prominence_data` is what
    peak_prominences() gives; without it, that is found with `wlen`.
    """
    work = begin(device, x)
    view = _signal(work, x)
    table = _table_of(work, peaks, c.SGM_PEAK_MEASURE_FIELDS)
    has_bases = prominence_data is not None
    if has_bases:
        _set_bases(work, table, prominence_data)
    _measure(work, view, table, 0 if has_bases else wlen_of(wlen), float(rel_height), has_bases)
    widths, heights, left, right = (
        work.give(table[i]) for i in range(c.SGM_PEAK_MEASURE_WIDTH, c.SGM_PEAK_MEASURE_FIELDS)
    )
    return widths, heights, left, right
