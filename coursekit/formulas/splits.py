"""The best CART split of many nodes at once.

scikit-learn's trees break ties at random, round to single precision and have no category
sets, so the search is done here. The tests hold it to scikit-learn and rpart where they agree.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

MAX_CASES = 2**21 - 1  # a node, a rank and a position share one 63-bit sort key
MAX_LEVELS = 62  # a set of categories is the bits of one integer
MAX_LEVELS_MANY_GROUPS = 10  # with three or more groups every subset has to be tried
BLOCK = 2**15  # values handled at a time, so that they stay in cache

# A gain of -1 stands for no split, and `levels` is 0 for a threshold.
SPLIT = np.dtype([("gain", "f8"), ("column", "i8"), ("threshold", "f8"), ("levels", "i8")])


@dataclass(frozen=True)
class Predictors:
    """The training X, a row for each variable. Categories are coded 0, 1, 2, ..."""

    values: NDArray
    level_counts: dict[int, int]

    @cached_property
    def ranks(self) -> NDArray:
        """Each value's rank in its variable. Categories have no order, so they all rank 0."""
        order = self.values.argsort(axis=1)
        ordered = np.take_along_axis(self.values, order, axis=1)
        rises = np.diff(ordered, prepend=ordered[:, :1]) > 0
        ranks = np.empty(order.shape, np.int32)
        np.put_along_axis(ranks, order, rises.cumsum(axis=1), axis=1)
        ranks[list(self.level_counts)] = 0
        return ranks


class Cases:
    """The training rows of several nodes, listed one node after another."""

    def __init__(self, rows: NDArray, sizes: NDArray) -> None:
        self.rows, self.sizes = rows, sizes
        self.starts = sizes.cumsum() - sizes

    def of(self, nodes: NDArray) -> "Cases":
        return Cases(self.rows.compress(self.spread(nodes)), self.sizes[nodes])

    def spread(self, by_node: NDArray) -> NDArray:
        return by_node.repeat(self.sizes, axis=-1)

    def reduce(self, how: np.ufunc, by_case: NDArray) -> NDArray:
        return how.reduceat(by_case, self.starts, axis=-1)


def goes_right(values: NDArray, thresholds: NDArray, levels: NDArray | None) -> NDArray:
    """Whether each value fails its condition: x < threshold, or x among the levels."""
    right = values >= thresholds
    if levels is not None:
        sets = np.flatnonzero(levels)
        right[sets] = (levels[sets] >> values[sets].astype(np.int64)) & 1 == 0
    return right


def best_splits(X: Predictors, cases: Cases, y: NDArray, candidates: NDArray) -> NDArray:
    """For each node, the split that lowers the RSS most: first column, then lowest threshold.

    `y` has a column for each of `cases.rows`. Its rows are the response, or indicators of the
    groups, whose RSS is the Gini index. `candidates` has a sorted column of variables per node.
    """
    y, unit = _centred_integers(cases, y)
    found = np.zeros(candidates.shape, SPLIT)
    found["column"] = candidates
    low, high = np.empty((2, *candidates.shape), np.int64)
    step = max(1, BLOCK // cases.rows.size)
    for start in range(0, len(candidates), step):
        part = slice(start, start + step)
        found["gain"][part], low[part], high[part] = _best_cuts(X, cases, y, candidates[part])
    for column, level_count in X.level_counts.items():
        slots, nodes = np.nonzero(candidates == column)
        if nodes.size:
            codes = X.values[column, cases.rows].astype(np.int64)
            gain, levels = _best_sets(codes, level_count, cases, y)
            found["gain"][slots, nodes], found["levels"][slots, nodes] = gain[nodes], levels[nodes]
    winner = _first_best(found["gain"], axis=0), np.arange(cases.sizes.size)
    best = found[winner]
    neighbours = X.values[best["column"], low[winner]], X.values[best["column"], high[winner]]
    best["threshold"] = _midpoints(*neighbours)
    best["gain"] = np.where(best["gain"] < 0, -1, best["gain"] * unit**2)
    return best


def _centred_integers(cases: Cases, y: NDArray) -> tuple[NDArray, NDArray]:
    """Integers that sum to zero in each node, so one running total serves all nodes exactly."""
    for _ in range(2):  # the second pass removes the rounding error of a large mean
        y = y - cases.spread(cases.reduce(np.add, y) / cases.sizes)
    unit = cases.reduce(np.maximum, np.abs(y)).max(axis=0) * cases.sizes / 2.0**61
    whole = np.rint(y / cases.spread(unit)).astype(np.int64)
    whole[:, cases.starts] -= cases.reduce(np.add, whole)
    return whole, unit


def _best_cuts(
    X: Predictors, cases: Cases, y: NDArray, columns: NDArray
) -> tuple[NDArray, NDArray, NDArray]:
    """The gain of each column's best threshold in each node, and the rows on either side of it."""
    n, count = X.values.shape[1], cases.rows.size
    position, bits = np.arange(count), count.bit_length()
    keys = cases.spread(columns * n)
    keys += cases.rows
    np.add(X.ranks.take(keys), cases.spread(np.arange(cases.sizes.size) * n), out=keys)
    keys <<= bits
    keys |= position
    keys.sort(axis=1)  # by node, then by x; far faster than an argsort
    order = keys & ((1 << bits) - 1)
    keys >>= bits

    gain = np.zeros(keys.shape)
    for response in y:
        left_total = response.take(order).cumsum(axis=1).astype(float)
        gain += np.square(left_total, out=left_total)
    gain *= _weight(position + 1 - cases.spread(cases.starts), cases.spread(cases.sizes))
    np.putmask(gain[:, :-1], keys[:, :-1] == keys[:, 1:], -1)
    gain[:, cases.starts + cases.sizes - 1] = -1

    best = cases.reduce(np.maximum, gain)
    tied = np.flatnonzero(gain >= cases.spread(_as_good_as(best)))
    first = tied[tied.searchsorted(cases.starts + count * np.arange(len(columns))[:, None])]
    return best, cases.rows[order.take(first)], cases.rows[order.take(first + 1)]


def _best_sets(codes: NDArray, levels: int, cases: Cases, y: NDArray) -> tuple[NDArray, NDArray]:
    """The gain of each node's best set of categories, and that set."""
    nodes = np.arange(cases.sizes.size)
    cells = cases.spread(nodes * levels) + codes
    table = np.array([np.bincount(cells, row, nodes.size * levels) for row in (None, *y)])
    table = table.reshape(-1, nodes.size, levels)  # the counts, then the totals of y
    present, bit = table[0] > 0, 1 << np.arange(levels)
    if len(y) == 1:  # the best set is a run of the levels in order of their means
        order = (table[1] / np.maximum(table[0], 1)).argsort(axis=1, kind="stable")
        sets = bit[order].cumsum(axis=1)
        left = np.take_along_axis(table, order[None], axis=2).cumsum(axis=2)
    else:
        sets = np.arange(1, 2**levels, 2)
        left = table @ (bit[:, None] & sets > 0)
    sizes = cases.sizes[:, None]
    gain = np.square(left[1:]).sum(axis=0) * _weight(left[0], sizes)
    gain[(left[0] == 0) | (left[0] == sizes)] = -1
    best = nodes, _first_best(gain, axis=1)
    return gain[best], (sets & (present @ bit)[:, None])[best]


def _weight(left: NDArray, size: NDArray) -> NDArray:
    """Times the squared total of a centred y on the left, this is the fall in RSS."""
    return size / np.maximum(left * (size - left), 1)


def _as_good_as(gain: NDArray) -> NDArray:
    """The least gain that ties with this one. Among 61-bit integers, 2**40 is rounding error."""
    return np.where(gain < 0, -1, np.maximum(gain * (1 - 1e-11) - 2.0**40, 0))


def _first_best(gain: NDArray, axis: int) -> NDArray:
    return (gain >= _as_good_as(gain.max(axis=axis, keepdims=True))).argmax(axis=axis)


def _midpoints(low: NDArray, high: NDArray) -> NDArray:
    """Halfway, as a person would write it: 17.65 and not 17.650000000000002."""
    size = np.maximum(np.abs(low), np.abs(high))
    scale = 10.0 ** (13 - np.floor(np.log10(size.clip(1e-9, 1e13))))
    exact = low / 2 + high / 2
    tidy = np.rint(exact.clip(-1e13, 1e13) * scale) / scale
    middle = np.where(np.abs(tidy - exact) < (high - low) / 1000, tidy, exact)
    return np.where(middle > low, middle, high)
