"""PeacoQC in plain NumPy, step by step and with no thought for speed. It shares no code with the
library: densities are convolved whole, and the spline is SciPy's basis in a dense system."""

from math import ceil, floor, log2
from types import SimpleNamespace

import numpy as np
from scipy.interpolate import BSpline

DEFAULTS = {
    "determine_good_cells": "all",
    "mad": 6,
    "it_limit": 0.6,
    "consecutive_bins": 5,
    "min_cells": 150,
    "max_bins": 500,
    "step": 500,
    "force_it": 150,
    "peak_removal": 1 / 3,
    "min_nr_bins_peakdetection": 10,
    "remove_zeros": False,
}


class DegenerateError(Exception):
    """Holds some words that the library's message must have."""


class RoundingDecidesError(Exception):
    """Two points of a density tie but for rounding, so that R's own answer is chance."""


def sd(values):
    """In long double, as R sums."""
    if values.min() == values.max():
        return 0.0
    return float(np.sqrt(np.float64(np.var(values.astype(np.longdouble), ddof=1))))


def mad(values):
    return 1.4826 * np.median(np.abs(values - np.median(values)))


def bins_of(events, p):
    most = p.max_bins
    if p.remove_zeros:
        most = min(most, np.count_nonzero(events, axis=0).min() / p.min_cells)
    if most == 0:
        raise DegenerateError("no values but zeros")
    count = len(events)
    size = max(p.min_cells, p.step * (ceil(count / most * 2) // p.step + 1))
    return size, [(start, min(start + size, count)) for start in range(0, count, size // 2)]


def quantile(ordered, share):
    index, rest = divmod(share * (len(ordered) - 1), 1)
    low, high = ordered[int(index)], ordered[ceil(index + rest)]
    return low if low == high else (1 - rest) * low + rest * high


def density(x):
    ordered, deviation = np.sort(x), sd(x)
    middle = quantile(ordered, 0.75) - quantile(ordered, 0.25)
    spread = next(a for a in (min(deviation, middle / 1.34), deviation, abs(x[0]), 1) if a)
    h = 0.9 * spread * len(x) ** -0.2
    grid, spacing = np.linspace(ordered[0] - 7 * h, ordered[-1] + 7 * h, 512, retstep=True)
    cell, share = np.divmod((x - grid[0]) / spacing, 1)
    cell = cell.astype(int)
    masses = (np.bincount(cell, 1 - share, 513) + np.bincount(cell + 1, share, 513))[:512] / len(x)
    normal = np.exp(-0.5 * (np.arange(-511, 512) * spacing / h) ** 2) / (h * np.sqrt(2 * np.pi))
    points = np.linspace(ordered[0] - 3 * h, ordered[-1] + 3 * h, 512)
    return points, np.interp(points, grid, np.convolve(normal, masses, "valid"))


def peaks_of(values, p):
    x = values[np.isfinite(values)]
    x = x[x != 0] if p.remove_zeros else x
    if len(x) < 3:
        return np.empty(0)
    points, y = density(x)
    if x.min() == x.max():
        return points[[255]]
    inner, neighbour = y[1:-1], np.maximum(y[:-2], y[2:])
    is_high = inner > p.peak_removal * y.max()
    if ((is_high | (inner == y.max())) & (np.abs(inner - neighbour) < 1e-12 * inner)).any():
        raise RoundingDecidesError
    found = list(1 + np.flatnonzero(is_high & (inner > neighbour)))
    if not found and (y > y.max() * (1 - 1e-12)).sum() > 1:
        raise RoundingDecidesError
    return points[[*found, 511] if 1 in found else found or [y.argmax()]]


def columns_of(peaks, p):
    """(cluster, values) for one channel, from its peaks in each bin."""
    counts = np.array([len(one) for one in peaks])
    having = np.flatnonzero(counts)
    common = [
        k
        for k in set(counts[having])
        if 100 * (counts == k).sum() > p.min_nr_bins_peakdetection * len(having)
    ]
    if not common:
        raise DegenerateError("no number of peaks")
    if max(common) == 1:
        centres = np.median(np.concatenate(peaks), keepdims=True)
    else:
        centres = np.median([one for one in peaks if len(one) == max(common)], axis=0)
    table = np.full((len(centres), len(peaks)), np.nan)
    for j, one in enumerate(peaks):
        joins = np.abs(one[:, None] - centres).argmin(axis=1)
        for k in set(joins):
            table[k, j] = min(one[joins == k], key=lambda x, k=k: (abs(x - centres[k]), -x))
    present = ~np.isnan(table)
    kept = [k for k in range(len(centres)) if present[k].sum() >= (1 + having[-1]) / 2]
    kept.sort(key=lambda k: (present[k].argmax(), k))
    return [(k, np.where(present[k], table[k], np.nanmedian(table[k]))) for k in kept]


def prefix_sds(values):
    """Of the first 1, 2, ... values."""
    count = np.arange(1, len(values) + 1)
    inside = np.tri(len(values), dtype=bool)
    wide = (values - values[0]).astype(np.longdouble)
    squares = ((wide - (np.cumsum(wide) / count)[:, None]) ** 2).sum(axis=1, where=inside)
    return np.sqrt((squares / np.maximum(count - 1, 1)).astype(float))


def best_cut(values):
    ordered = np.sort(values)
    if ordered[0] == ordered[-1]:
        return -np.inf, None
    sides = prefix_sds(ordered)[:-1] + prefix_sds(ordered[::-1])[-2::-1]
    gains = 1 - sides / (2 * sd(ordered))
    last = len(gains) - 1 - gains[::-1].argmax()
    return gains[last], ordered[last]


def isolate(table, limit):
    """The largest leaf's bins, and the sizes of all nodes."""
    bins = table.shape[1]
    nodes, leaves = [(np.arange(bins), 0)], []
    for members, depth in nodes:
        if len(members) > 3 and depth < ceil(log2(bins)):
            cuts = [best_cut(column[members]) for column in table]
            column = max(range(len(cuts)), key=lambda c, cuts=cuts: cuts[c][0])
            gain, value = cuts[column]
            if gain > limit and not (left := table[column, members] <= value).all():
                nodes += [(members[left], depth + 1), (members[~left], depth + 1)]
                limit = gain
                continue
        leaves.append(members)
    return max(leaves, key=len), [len(members) for members, _ in nodes]


def knot_count(n):
    if n < 50 or n in (50, 200):
        return {50: 49, 200: 99}.get(n, n)
    if n >= 3200:
        return int(200 + (n - 3200) ** 0.2)
    return int(np.exp(np.interp(n, [50, 200, 800, 3200], np.log([50, 100, 140, 200]))) + 1e-9)


def smooth(table):
    n = table.shape[1]
    x, m = np.arange(n) / (n - 1), knot_count(n)
    knots = np.array([x[floor(1 + j * ((n - 1) / (m - 1))) - 1] for j in range(m - 1)] + [1])
    basis = BSpline(np.concatenate([[0] * 3, knots, [1] * 3]), np.eye(m + 2), 3)
    design, second, w = basis(x), basis(knots, 2), np.diff(knots)[:, None]
    u, v = second[:-1], np.diff(second, axis=0)
    penalty = u.T @ (w * u) + (u.T @ (w * v) + v.T @ (w * u)) / 2 + 0.333 * v.T @ (w * v)
    gram = design.T @ design
    weight = 16 * np.diag(gram)[2 : m - 1].sum() / np.diag(penalty)[2 : m - 1].sum()
    level = np.median(table, axis=1)
    fitted = design @ np.linalg.solve(gram + weight * penalty, design.T @ (table.T - level))
    return (fitted + level).T


def outlying(smoothed, mads):
    bad = np.zeros(smoothed.shape[1], bool)
    for column in smoothed:
        centre, reach = np.median(column), mads * mad(column)
        bad |= (column < centre - reach) | (column > centre + reach)
    return bad


def short_runs(good, least):
    bad = np.zeros_like(good)
    for start, end in np.flatnonzero(np.diff(good, prepend=False, append=False)).reshape(-1, 2):
        bad[start:end] = end - start < least
    return bad


def trend_of(medians):
    near = [medians[max(j - 25, 0) : j + 26] for j in range(len(medians))]
    known = [one[~np.isnan(one)] for one in near]
    averages = np.array([np.cumsum(one)[-1] / len(one) if len(one) else np.nan for one in known])
    for name, running in (("increasing", np.fmax), ("decreasing", np.fmin)):
        if (averages == running.accumulate(averages)).mean() > 0.75:
            return name
    return None


def covered(bins, marks):
    """The mask of the events in the marked bins."""
    events = np.zeros(bins[-1][1], bool)
    for start, end in np.array(bins)[marks]:
        events[start:end] = True
    return events


def peacoqc(events, **parameters):
    p = SimpleNamespace(**DEFAULTS | parameters)
    events = np.asarray(events, float)
    r = SimpleNamespace(columns=[], trends=[], tree=[], smoothed=None)
    r.events_per_bin, r.bins = bins_of(events, p)
    for channel, values in enumerate(events.T):
        if len(set(values[np.isfinite(values)])) <= 1:
            r.trends.append(None)
            continue
        parts = [values[start:end][np.isfinite(values[start:end])] for start, end in r.bins]
        r.trends.append(trend_of(np.array([np.median(x) if len(x) else np.nan for x in parts])))
        peaks = [peaks_of(part, p) for part in parts]
        if any(map(len, peaks)):
            r.columns += [(channel, *column) for column in columns_of(peaks, p)]
    if not r.columns:
        raise DegenerateError("no column")
    table = np.array([values for _, _, values in r.columns])

    r.rejected_it, r.rejected_mad = np.zeros((2, len(r.bins)), bool)
    if p.determine_good_cells != "MAD" and len(r.bins) >= p.force_it:
        largest, r.tree = isolate(table, p.it_limit)
        r.rejected_it = ~np.isin(np.arange(len(r.bins)), largest)
    if p.determine_good_cells != "IT":
        if (~r.rejected_it).sum() < 4:
            raise DegenerateError("at least 4 bins")
        r.smoothed = smooth(table[:, ~r.rejected_it])
        r.rejected_mad[~r.rejected_it] = outlying(r.smoothed, p.mad)
    r.rejected_consecutive = short_runs(~(r.rejected_it | r.rejected_mad), p.consecutive_bins)
    r.good = ~covered(r.bins, r.rejected_it | r.rejected_mad | r.rejected_consecutive)
    return r
