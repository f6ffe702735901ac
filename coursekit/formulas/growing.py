"""Trees as flat arrays: growing them, and sending many cases down them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from coursekit.formulas.splits import BLOCK, SPLIT, Cases, Predictors, best_splits, goes_right

SMALLEST_SPLIT = 6  # a node with five cases or fewer is a leaf


@dataclass(frozen=True)
class Nodes:
    """Every node of one or more trees. A leaf is its own left and right child."""

    column: NDArray
    threshold: NDArray
    levels: NDArray
    children: NDArray
    size: NDArray
    mean: NDArray  # a column per node: the mean response, or the shares of the groups
    depth: int

    def leaves(self, X: NDArray, roots: NDArray) -> Iterator[NDArray]:
        """For one tree after another, the leaf that each row of X lands in."""
        n, p = X.shape
        by_column = X.flags.f_contiguous  # read X where it lies: a copy costs more than a descent
        values, columns = X.ravel(order="F" if by_column else "C"), self.column
        rows, columns = (np.arange(n), columns * n) if by_column else (np.arange(n) * p, columns)
        levels = self.levels if self.levels.any() else None

        def descend(cases: NDArray, nodes: NDArray) -> NDArray:
            reached, moving = nodes.copy(), np.arange(nodes.size)
            for depth in range(1, self.depth + 1):
                x = values.take(columns.take(nodes) + cases)
                sets = None if levels is None else levels.take(nodes)
                right = goes_right(x, self.threshold.take(nodes), sets)
                before, nodes = nodes, self.children.take(2 * nodes + right)
                if depth % 4 == 0 and depth < self.depth:  # set aside those that have arrived
                    reached[moving] = nodes
                    moved = np.flatnonzero(nodes != before)
                    moving, cases, nodes = moving.take(moved), cases.take(moved), nodes.take(moved)
                    if not moved.size:
                        break
            reached[moving] = nodes
            return reached

        block = BLOCK // 4
        together = max(1, block // n)
        for first in range(0, roots.size, together):
            trees = roots[first : first + together]
            parts = [
                descend(np.tile(cases, trees.size), trees.repeat(cases.size))
                for cases in np.split(rows, range(block, n, block))
            ]
            yield from np.concatenate(parts).reshape(trees.size, n)


@dataclass(frozen=True)
class _Tips:
    """Nodes that have no children yet."""

    ids: NDArray
    cases: Cases

    def only(self, keep: NDArray) -> "_Tips":
        return self if keep.all() else _Tips(self.ids[keep], self.cases.of(keep))


class Grower:
    """Grows any number of trees on one X, and then hands over their `nodes()`."""

    def __init__(self, X: Predictors) -> None:
        self._X = X
        self._count = self._depth = 0
        self._sizes: list[NDArray] = []
        self._means: list[NDArray] = []
        self._splits: list[tuple[NDArray, NDArray, NDArray]] = []

    def by_level(
        self,
        y: NDArray,
        samples: NDArray,
        max_depth: int | None = None,
        draw_candidates: Callable[[int], NDArray] | None = None,
    ) -> NDArray:
        """Grow a tree on each row of `samples`, all a level at a time. Returns their roots."""
        trees, n = samples.shape
        tips = roots = self._add(y, Cases(samples.ravel(), np.full(trees, n)))
        for depth in count(1) if max_depth is None else range(1, max_depth + 1):
            tips, splits = self._search(y, tips, draw_candidates)
            if not splits.size:
                break
            tips = self._divide(y, tips, splits, depth)
        return roots.ids

    def best_first(self, y: NDArray, splits: int) -> tuple[int, NDArray]:
        """Grow a regression tree, always by its best split. Returns its root and fitted values."""
        tips = root = self._add(y, Cases(np.arange(y.size), np.array([y.size])))
        fitted, depth = root.cases.spread(self._means[-1][0]), 0
        waiting: list[tuple[NDArray, _Tips, int]] = []
        for _ in range(splits):
            tips, found = self._search(y, tips)
            waiting += [(found[one], tips.only(one), depth) for one in np.eye(found.size) > 0]
            if not waiting:
                break
            gains = [split["gain"][0] for split, _, _ in waiting]
            split, tip, depth = waiting.pop(gains.index(max(gains)))
            depth += 1
            tips = self._divide(y, tip, split, depth)
            fitted[tips.cases.rows] = tips.cases.spread(self._means[-1][0])
        return root.ids[0], fitted

    def nodes(self) -> Nodes:
        splits = np.zeros(self._count, SPLIT)
        children = np.arange(self._count).repeat(2).reshape(-1, 2)
        for parents, their_splits, their_children in self._splits:
            splits[parents], children[parents] = their_splits, their_children
        column, threshold, levels = (splits[f].copy() for f in ("column", "threshold", "levels"))
        sizes, means = np.concatenate(self._sizes), np.concatenate(self._means, axis=1)
        return Nodes(column, threshold, levels, children, sizes, means, self._depth)

    def _add(self, y: NDArray, cases: Cases) -> _Tips:
        self._sizes.append(cases.sizes)
        self._means.append(cases.reduce(np.add, y.take(cases.rows, axis=1)) / cases.sizes)
        self._count += cases.sizes.size
        return _Tips(np.arange(self._count - cases.sizes.size, self._count), cases)

    def _search(
        self, y: NDArray, tips: _Tips, draw_candidates: Callable[[int], NDArray] | None = None
    ) -> tuple[_Tips, NDArray]:
        """The tips that can be split, and the best split of each."""
        y = y[1:] if len(y) == 2 else y  # one indicator tells two groups apart
        values, cases = y.take(tips.cases.rows, axis=1), tips.cases
        mixed = (cases.reduce(np.maximum, values) > cases.reduce(np.minimum, values)).any(axis=0)
        tips = tips.only(mixed & (cases.sizes >= SMALLEST_SPLIT))
        if not tips.ids.size:
            return tips, np.zeros(0, SPLIT)
        if draw_candidates:
            candidates = draw_candidates(tips.ids.size)
        else:
            candidates = np.arange(len(self._X.values))[:, None].repeat(tips.ids.size, axis=1)
        splits = best_splits(self._X, tips.cases, y.take(tips.cases.rows, axis=1), candidates)
        found = splits["gain"] >= 0
        return tips.only(found), splits[found]

    def _divide(self, y: NDArray, tips: _Tips, splits: NDArray, depth: int) -> _Tips:
        cases, X = tips.cases, self._X
        x = X.values.take(cases.spread(splits["column"] * X.values.shape[1]) + cases.rows)
        sets = cases.spread(splits["levels"]) if X.level_counts else None
        right = goes_right(x, cases.spread(splits["threshold"]), sets)
        rights = cases.reduce(np.add, right)
        rows = np.concatenate([cases.rows.compress(~right), cases.rows.compress(right)])
        children = self._add(y, Cases(rows, np.concatenate([cases.sizes - rights, rights])))
        self._splits.append((tips.ids, splits, children.ids.reshape(2, -1).T))
        self._depth = max(self._depth, depth)
        return children
