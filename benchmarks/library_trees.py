"""Trees against scikit-learn, set to the course's stopping rule: python benchmarks/library_trees.py

Both sides do the same job on one core. Predictions are for new cases.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn import ensemble, tree
from timing import Row, compare, report

import coursekit as ck

# Cases, predictors, trees and the limit on our time. Small fits are shown but have no limit.
SHAPES = {
    "small": (200, 6, 100, float("inf")),
    "large": (30_000, 16, 8, 1.2),
    "wide": (100, 5_000, 30, 1.2),
}
STOP = {"min_samples_split": 6, "random_state": 0}


def methods(trees: int) -> Iterator[tuple[str, bool, Callable[..., Any], Any]]:
    """A name, whether it classifies, our fit and the peer."""
    for classifies, single, forest in (
        (False, tree.DecisionTreeRegressor, ensemble.RandomForestRegressor),
        (True, tree.DecisionTreeClassifier, ensemble.RandomForestClassifier),
    ):
        kind = "classification" if classifies else "regression"
        for depth in (None, 3):
            ours: Any = partial(ck.fit_tree, max_depth=depth)
            yield f"{kind} tree, depth {depth}", classifies, ours, single(max_depth=depth, **STOP)
        for name, fit, features in (
            ("bagging", ck.fit_bagging, None),
            ("forest", ck.fit_forest, "sqrt"),
        ):
            peer = forest(trees, max_features=features, **STOP)
            yield f"{kind} {name}", classifies, partial(fit, trees=trees), peer
    for splits in (1, 4):
        settings = {"init": "zero", "max_depth": None, "max_leaf_nodes": splits + 1, **STOP}
        peer = ensemble.GradientBoostingRegressor(n_estimators=2 * trees, **settings)
        ours = partial(ck.fit_boosting, trees=2 * trees, splits=splits, shrinkage=0.1)
        yield f"boosting, {splits} split(s)", False, ours, peer


def rows() -> Iterator[Row]:
    rng = np.random.default_rng(int(sys.argv[1]) if len(sys.argv) > 1 else 0)
    for size, (n, p, trees, limit) in SHAPES.items():
        X, new = rng.normal(size=(2, n, p))
        response = X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + X[:, 3] + rng.normal(size=n)
        for name, classifies, ours, peer in methods(trees):
            y = np.where(response > 0, "yes", "no") if classifies else response
            case = f"{name}, {size} ({n:,} x {p:,})"
            fits = partial(ours, X, y), partial(peer.fit, X, y)
            yield compare(f"fit {case}", *fits, limit, rounds=2)
            predictions = partial(ours(X, y).predict, new), partial(peer.predict, new)
            yield compare(f"predict {case}", *predictions, limit)


if __name__ == "__main__":
    sys.exit(report(rows()))
