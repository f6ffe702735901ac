"""Fitted trees as flat arrays, so that many cases can go down many trees at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from coursekit.formulas.splits import goes_right

_BLOCK = 2**14  # cases sent down at a time, so that they stay in cache


@dataclass(frozen=True)
class Nodes:
    """Every node of one or more trees.

    A right child follows its left one. A leaf is its own left child, with an infinite threshold.
    """

    column: NDArray
    threshold: NDArray
    levels: NDArray | None  # None if no split is on categories
    left: NDArray
    size: NDArray
    mean: NDArray  # a column per node: the mean response, or the shares of the groups
    depth: int

    def children(self, node: int) -> tuple[int, ...]:
        left = self.left.item(node)
        return () if left == node else (left, left + 1)

    def leaves(self, X: NDArray, roots: NDArray) -> Iterator[NDArray]:
        """For one tree after another, the leaf that each row of X lands in."""
        small = self.left.size <= 32 * roots.size and self.depth < 15
        if small and roots.size > 1 and len(X) > 1000 and self.levels is None:
            return self._split_by_split(X, roots)
        return self._level_by_level(X, roots)

    def _split_by_split(self, X: NDArray, roots: NDArray) -> Iterator[NDArray]:
        """Test every case at every split. For small trees, this beats picking out the cases."""
        column = cache(lambda j: np.ascontiguousarray(X[:, j]))
        for root in roots:
            nodes, place = [root], np.zeros(len(X), np.uint16)
            for i, node in enumerate(nodes):  # the list grows as it is read
                if children := self.children(node):
                    right = column(self.column[node]) >= self.threshold[node]
                    place += (place == i) * (right + np.uint16(len(nodes) - i))
                    nodes += children
            yield np.take(nodes, place)

    def _level_by_level(self, X: NDArray, roots: NDArray) -> Iterator[NDArray]:
        n, p = X.shape
        if X.flags.f_contiguous:  # read X where it lies: a copy costs more than a descent
            values, rows, stride = X.T.ravel(), np.arange(n), n
        else:
            values, rows, stride = X.ravel(), np.arange(0, n * p, p), 1
        columns, together = self.column * stride, max(1, _BLOCK // max(n, 1))
        for trees in np.split(roots, range(together, roots.size, together)):
            parts = [
                self._descend(values, columns, np.tile(cases, trees.size), trees.repeat(cases.size))
                for cases in np.split(rows, range(_BLOCK, n, _BLOCK))
            ]
            yield from np.concatenate(parts).reshape(trees.size, n)

    def _descend(self, values: NDArray, columns: NDArray, rows: NDArray, nodes: NDArray) -> NDArray:
        """Take each row from its node to a leaf. `rows` and `columns` are offsets into `values`."""
        reached, moving = nodes.copy(), np.arange(nodes.size)
        for depth in range(1, self.depth + 1):
            cells = columns.take(nodes)
            cells += rows
            sets = None if self.levels is None else self.levels.take(nodes)
            right = goes_right(values.take(cells), self.threshold.take(nodes), sets)
            before, nodes = nodes, self.left.take(nodes)
            nodes += right
            if depth % 4 == 0 and depth < self.depth:
                moved = nodes != before
                if np.count_nonzero(moved) < 0.8 * moved.size:  # set aside those that have arrived
                    reached[moving] = nodes
                    moving, rows, nodes = (a.compress(moved) for a in (moving, rows, nodes))
                if not nodes.size:
                    break
        reached[moving] = nodes
        return reached
