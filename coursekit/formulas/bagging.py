"""Bagging, random forests and out-of-bag error."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from math import isqrt
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from coursekit.formulas import inputs
from coursekit.formulas.cart import Grown, TreeFit, as_depth, modal_group
from coursekit.formulas.fits import Shown
from coursekit.formulas.growing import Grower
from coursekit.formulas.inputs import Cases, Labels, Matrix, Positions, Seed, Vector
from coursekit.formulas.splits import BLOCK
from coursekit.formulas.tree_data import Kind, Training, as_training

__all__ = [
    "ForestFit",
    "OutOfBag",
    "bagged_class",
    "fit_bagging",
    "fit_forest",
    "forest_candidates",
    "majority_vote",
    "oob_probability",
]

Rule: TypeAlias = Literal["vote", "average"]


def majority_vote(labels: ArrayLike) -> Any:
    """The label that most trees give. A tie goes to the first in sorted order, or between
    0 and 1 (or -1 and 1) to 1.

    >>> majority_vote(["b", "c", "b", "a"]), majority_vote([0, 1])
    ('b', 1)
    """
    classes, codes = inputs.encode(inputs.as_labels(labels, "labels"), "labels")
    return classes.item(modal_group(np.bincount(codes)[:, None], classes, even_goes_to_one=True)[0])


def bagged_class(probabilities: ArrayLike, rule: Rule = "vote") -> int:
    """0 or 1, from each tree's estimate of P(Y = 1 | x). The two rules can disagree.

    >>> bagged_class([0.6, 0.6, 0.1]), bagged_class([0.6, 0.6, 0.1], rule="average")
    (1, 0)
    """
    p = inputs.as_vector(probabilities, "probabilities")
    if p.min() < 0 or p.max() > 1:
        raise ValueError("probabilities must lie between 0 and 1. Write 60% as 0.6.")
    share = np.mean(p >= 0.5 if _as_rule(rule) == "vote" else p)
    return int(share >= 0.5 - 1e-13)


def oob_probability(n: int) -> float:
    """The chance that a bootstrap sample of n cases misses a given one. It tends to 1/e.

    >>> oob_probability(2)
    0.25
    """
    return (1 - 1 / inputs.as_count(n, "n")) ** n


def forest_candidates(p: int) -> int:
    """How many of p predictors a random forest considers at a split: floor(sqrt(p)).

    >>> forest_candidates(15)
    3
    """
    return isqrt(inputs.as_count(p, "p"))


@dataclass(frozen=True, eq=False, repr=False)
class OutOfBag(Shown):
    """Each case predicted by the trees that did not see it. Some cases may have no such tree."""

    cases: Positions
    predictions: Labels  # one for each of `cases`
    errors: Vector  # after 1, 2, ... trees: the MSE, or the error rate

    @property
    def error(self) -> float:
        return float(self.errors[-1])

    def _title(self) -> str:
        return f"Out-of-bag error {self.error:.6g}, over {len(self.cases)} cases"

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"Prediction": self.predictions}, pd.Index(self.cases, name="Case"))


class ForestFit(Shown):
    """Trees on bootstrap samples. `out_of_bag[b, i]` says whether tree b missed case i."""

    def __init__(
        self, grown: Grown, data: Training, out_of_bag: NDArray, candidates: int, rule: Rule
    ) -> None:
        self._grown, self._data = grown, data._replace(matrix=data.matrix.copy(), y=data.y.copy())
        self.out_of_bag, self.candidates, self.rule = out_of_bag, candidates, rule
        self.classes, self.columns = data.classes, data.coding.columns

    @cached_property
    def trees(self) -> list[TreeFit]:
        return self._grown.trees()

    def predict(self, X: Cases) -> Labels:
        """The trees' average, or the group that wins under the fit's `rule`."""
        return self._decide(self._average(X))

    def probabilities(self, X: Cases) -> Matrix:
        """The share of votes, or the average probability: a column for each of `classes`."""
        if self.classes is None:
            raise ValueError("Regression trees have no probabilities. Use predict.")
        return self._average(X).T

    def errors(self, X: Cases, y: ArrayLike) -> Vector:
        """The MSE or the error rate on these cases, after 1, 2, ... trees."""
        matrix, truth = self._grown.coding.matrix(X), self._as_truth(y)
        inputs.check_paired(X=X, y=y)
        totals = enumerate(self._running_totals(matrix), start=1)
        return np.array([self._error(total / trees, truth) for trees, total in totals])

    @cached_property
    def oob(self) -> OutOfBag:
        """The out-of-bag predictions and their error."""
        data, errors = self._data, []
        if not self.out_of_bag.any():
            raise ValueError("Every tree saw every case, so none is out of bag. Use more trees.")
        truth = data.y[0] if self.classes is None else self.classes[data.codes()]
        total, count = np.zeros_like(data.y), np.zeros(len(truth))
        for missed, leaves in zip(self.out_of_bag, self._grown.leaves(data.matrix), strict=True):
            total += missed * self._ballots.take(leaves, axis=1)
            count += missed
            cases = np.flatnonzero(count)
            average = total[:, cases] / count[cases]
            errors.append(self._error(average, truth[cases]) if cases.size else np.nan)
        return OutOfBag(cases, self._decide(average), np.array(errors))

    @property
    def oob_error(self) -> float:
        """The out-of-bag MSE or error rate, over the `oob.cases` that have a prediction."""
        return self.oob.error

    def to_frame(self) -> pd.DataFrame:
        facts = {"Trees": len(self.out_of_bag), "Candidates at a split": self.candidates}
        rows: dict[str, Any] = {name: str(count) for name, count in facts.items()}
        if self.out_of_bag.any():
            measure = "MSE" if self.classes is None else f"error rate ({self.rule})"
            rows[f"Out-of-bag {measure}"] = f"{self.oob_error:.6g}"
            rows["Cases with an out-of-bag prediction"] = str(len(self.oob.cases))
        return pd.DataFrame({"Value": rows})

    def _title(self) -> str:
        method = "Bagging" if self.candidates == self._grown.coding.p else "Random forest"
        return f"{method} for {'regression' if self.classes is None else 'classification'}"

    @cached_property
    def _ballots(self) -> Matrix:
        """What each node adds to the total: its mean, its probabilities or its one vote."""
        if self.classes is None or self.rule == "average":
            return self._grown.nodes.mean
        return np.eye(len(self.classes)).take(self._grown.group, axis=1)

    def _running_totals(self, matrix: Matrix) -> Iterator[Matrix]:
        total = np.zeros((len(self._ballots), len(matrix)))
        for leaves in self._grown.leaves(matrix):
            total += self._ballots.take(leaves, axis=1)
            yield total

    def _average(self, X: Cases) -> Matrix:
        [total] = deque(self._running_totals(self._grown.coding.matrix(X)), maxlen=1)
        return total / len(self.out_of_bag)

    def _decide(self, average: Matrix) -> Labels:
        if self.classes is None:
            return average[0]
        return self.classes[modal_group(average, self.classes, even_goes_to_one=True)]

    def _as_truth(self, y: ArrayLike) -> Labels:
        if self.classes is None:
            return inputs.as_vector(y, "y")
        truth = inputs.as_labels(y, "y")
        if unknown := set(truth.tolist()) - set(self.classes.tolist()):
            raise ValueError(
                f"y has the label {inputs.listed(unknown)}, but the trees were grown on "
                f"{inputs.listed(self.classes)}. Code the groups the same way."
            )
        return truth

    def _error(self, average: Matrix, truth: Labels) -> float:
        predicted = self._decide(average)
        return np.mean((predicted - truth) ** 2 if self.classes is None else predicted != truth)


def fit_bagging(
    X: Cases,
    y: ArrayLike,
    trees: int = 100,
    *,
    rule: Rule = "vote",
    max_depth: int | None = None,
    kind: Kind | None = None,
    seed: Seed = 0,
) -> ForestFit:
    """Unpruned trees on bootstrap samples, drawn within each group for classification.

    `rule` is "vote" for the modal class, or "average" for the largest mean probability.

    >>> fit_bagging([1, 2, 3, 4, 11, 12, 13, 14], list("aaaabbbb")).predict([0, 20]).tolist()
    ['a', 'b']
    """
    data = as_training(X, y, kind)
    return _bootstrapped(data, trees, data.coding.p, rule, max_depth, seed)


def fit_forest(
    X: Cases,
    y: ArrayLike,
    trees: int = 100,
    *,
    candidates: int | None = None,
    rule: Rule = "vote",
    max_depth: int | None = None,
    kind: Kind | None = None,
    seed: Seed = 0,
) -> ForestFit:
    """Bagging in which each split draws its own `candidates` predictors: floor(sqrt(p)) of them."""
    data = as_training(X, y, kind)
    p = data.coding.p
    m = forest_candidates(p) if candidates is None else candidates
    return _bootstrapped(
        data, trees, inputs.as_count(m, "candidates", most=p), rule, max_depth, seed
    )


def _bootstrapped(
    data: Training, trees: int, m: int, rule: Rule, max_depth: int | None, seed: Seed
) -> ForestFit:
    trees, rule, max_depth = inputs.as_count(trees, "trees"), _as_rule(rule), as_depth(max_depth)
    rng, (n, p), codes = np.random.default_rng(seed), data.matrix.shape, data.codes()
    groups = [np.flatnonzero(codes == code) for code in range(len(data.y))]
    draw_candidates = partial(_subsets, rng, p, m) if m < p else None
    grower, roots, out_of_bag = Grower(data.predictors()), [], np.ones((trees, n), bool)
    together = max(1, BLOCK // max(n, m // 8))  # small trees share the cost of each NumPy call
    for missed in np.split(out_of_bag, range(together, trees, together)):
        samples = np.hstack([rng.choice(rows, (len(missed), rows.size)) for rows in groups])
        samples.sort()
        np.put_along_axis(missed, samples, False, axis=1)
        roots.append(grower.by_level(data.y, samples, max_depth, draw_candidates))
    grown = Grown(grower.nodes(), np.concatenate(roots), data.coding, data.classes, bagged=True)
    return ForestFit(grown, data, out_of_bag, m, rule)


def _subsets(rng: np.random.Generator, p: int, m: int, count: int) -> Positions:
    """`count` columns, each m of range(p) without repeats, by Floyd's algorithm."""
    tops = np.arange(p - m, p)
    chosen = rng.integers(tops[:, None] + 1, size=(m, count))
    for i, top in enumerate(tops):
        chosen[i, (chosen[:i] == chosen[i]).any(axis=0)] = top
    return np.sort(chosen, axis=0)


def _as_rule(rule: Rule) -> Rule:
    if rule not in ("vote", "average"):
        raise ValueError(f"rule must be 'vote' or 'average', but it is {rule!r}.")
    return rule
