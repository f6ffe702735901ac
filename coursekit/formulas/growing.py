"""Grow CART trees: many at once a level at a time, or one by its best splits."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from coursekit.formulas.nodes import Nodes
from coursekit.formulas.splits import SPLIT, Cases, Predictors, best_splits, goes_right

SMALLEST_SPLIT = 6  # a node with five cases or fewer is a leaf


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
        self._added: list[tuple[NDArray, NDArray, NDArray]] = []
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
        fitted, depth = np.full(y.size, y.mean()), 0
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
            *_, means = self._added[-1]
            fitted[tips.cases.rows] = tips.cases.spread(means[0])
        return root.ids[0], fitted

    def nodes(self) -> Nodes:
        splits, left = np.zeros(self._count, SPLIT), np.arange(self._count)
        splits["threshold"] = np.inf
        for parents, their_splits, lefts in self._splits:
            splits[parents], left[parents] = their_splits, lefts
        ids, sizes, means = (np.hstack(parts) for parts in zip(*self._added, strict=True))
        order = np.empty_like(ids)
        order[ids] = np.arange(ids.size)
        return Nodes(
            column=splits["column"].copy(),
            threshold=splits["threshold"].copy(),
            levels=splits["levels"].copy() if splits["levels"].any() else None,
            left=left,
            size=sizes[order],
            mean=means.take(order, axis=1),
            depth=self._depth,
        )

    def _add(self, y: NDArray, cases: Cases, siblings: int = 1) -> _Tips:
        """Record new nodes. Children come as all the left ones, then all the right ones."""
        ids = self._count + np.arange(cases.sizes.size).reshape(-1, siblings).T.ravel()
        means = cases.reduce(np.add, y.take(cases.rows, axis=1)) / cases.sizes
        self._added.append((ids, cases.sizes, means))
        self._count += ids.size
        return _Tips(ids, cases)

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
        children = self._add(
            y, Cases(rows, np.concatenate([cases.sizes - rights, rights])), siblings=2
        )
        self._splits.append((tips.ids, splits, children.ids[: splits.size]))
        self._depth = max(self._depth, depth)
        return children
