"""Estimates of a classifier's error rate: apparent, leave-one-out, validation-set and k-fold.

`fit` is a function of (X, groups) whose result has `.predict`, such as `fit_lda` or
`functools.partial(fit_knn, k=5)`. Put any scaling or selection of variables inside it, so that
they are redone without the held-out cases.
"""

from collections.abc import Iterable
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from coursekit.formulas.discriminant import fit_lda
from coursekit.formulas.error_rates import confusion_matrix, error_by_group, error_rate
from coursekit.formulas.fits import Fitter, Predictor
from coursekit.formulas.inputs import (
    Cases,
    Labels,
    Positions,
    Seed,
    as_count,
    as_fraction,
    as_grouped,
    as_groups,
    as_labels,
    as_positions,
    check_paired,
    listed,
)
from coursekit.formulas.lda_leave_one_out import updated_predictions
from coursekit.formulas.subsets import as_table, check_function

__all__ = [
    "apparent_error",
    "apparent_error_by_group",
    "kfold_error",
    "loo_error",
    "loo_predictions",
    "random_folds",
    "validation_error",
]


def apparent_error(fit: Fitter, X: Cases, groups: ArrayLike) -> float:
    """The AER: the share of the training cases that the rule fitted to them misclassifies.

    >>> apparent_error(fit_lda, [1, 2, 5, 6, 7, 8], list("aaabbb"))
    0.16666666666666666
    """
    return error_rate(_Trial(fit, X, groups).apparent_table())


def apparent_error_by_group(fit: Fitter, X: Cases, groups: ArrayLike) -> pd.Series:
    """The AER of each group, 1 - m_j / n_j.

    >>> apparent_error_by_group(fit_lda, [1, 2, 5, 6, 7, 8], list("aaabbb")).round(2).to_dict()
    {'a': 0.33, 'b': 0.0}
    """
    return error_by_group(_Trial(fit, X, groups).apparent_table())


def loo_predictions(fit: Fitter, X: Cases, groups: ArrayLike) -> Labels:
    """The group of each case according to the rule fitted to all the others.

    For `fit_lda`, or a `functools.partial` of it, one fit is updated instead of making n.
    The result is the same.
    """
    trial = _Trial(fit, X, groups)
    predicted = trial.truth.copy()
    refits = np.arange(len(predicted))
    if (options := _lda_options(fit)) is not None:
        data = as_grouped(trial.X, trial.truth)
        codes, refits = updated_predictions(data, **options)
        predicted = data.classes[codes]
    for case in refits.reshape(-1, 1):
        predicted[case] = trial.held_out(case)
    return predicted


def loo_error(fit: Fitter, X: Cases, groups: ArrayLike) -> float:
    """The leave-one-out error rate. See `loo_predictions`.

    >>> loo_error(fit_lda, [1, 2, 5, 6, 7, 8], list("aaabbb"))
    0.16666666666666666
    """
    return float(np.mean(loo_predictions(fit, X, groups) != as_labels(groups)))


def validation_error(
    fit: Fitter, X: Cases, groups: ArrayLike, validation: ArrayLike, *, seed: Seed = None
) -> float:
    """The error rate on a validation set, of the rule fitted to the other cases.

    `validation` is the set's 0-based positions, a True/False mask, or a share of the cases
    (such as 0.25) to draw with `seed`.

    >>> validation_error(fit_lda, [1, 2, 5, 6, 7, 8], list("aaabbb"), validation=[2, 5])
    0.5
    """
    trial = _Trial(fit, X, groups)
    n = len(trial.truth)
    if isinstance(validation, float | int):
        validation = _shuffled(n, seed)[: round(n * as_fraction(validation, "validation"))]
    elif isinstance(validation, pd.Series) and validation.dtype == bool:
        check_paired(X=X, validation=validation)
    cases = as_positions(validation, "validation", n)
    if not 0 < len(cases) < n:
        raise ValueError(f"The validation set has {len(cases)} of the {n} cases. Hold out a part.")
    return trial.error([cases])


def kfold_error(
    fit: Fitter, X: Cases, groups: ArrayLike, folds: ArrayLike = 5, *, seed: Seed = None
) -> float:
    """The k-fold error rate: all the folds' mistakes, divided by n.

    `folds` is each case's fold, or a number of folds to draw with `seed`.

    >>> kfold_error(fit_lda, [1, 2, 5, 6, 7, 8], list("aaabbb"), folds=[0, 1, 2, 0, 1, 2])
    0.16666666666666666
    """
    trial = _Trial(fit, X, groups)
    if isinstance(folds, Integral):
        folds = random_folds(len(trial.truth), int(folds), seed=seed)
    names, codes = as_groups(folds, "folds")
    check_paired(X=X, folds=folds)
    return trial.error(np.flatnonzero(codes == fold) for fold in range(len(names)))


def random_folds(n: int, k: int, *, seed: Seed) -> Positions:
    """A fold from 0 to k - 1 for each of n cases. The folds' sizes differ by at most one.

    >>> np.bincount(random_folds(11, 3, seed=1))
    array([4, 4, 3])
    """
    n = as_count(n, "n", least=2)
    return _shuffled(n, seed) % as_count(k, "The number of folds", least=2, most=n)


class _Trial:
    """A classifier and its data. Data frames stay frames, so names and categories reach `fit`."""

    def __init__(self, fit: Fitter, X: Cases, groups: ArrayLike) -> None:
        check_function(fit)
        self.fit, self.X = fit, as_table(X)
        if isinstance(self.X, np.ndarray) and self.X.ndim == 1:
            self.X = self.X[:, None]
        self.truth = as_labels(groups)
        self.labels = set(pd.unique(self.truth))
        check_paired(X=X, groups=groups)

    def apparent_table(self) -> pd.DataFrame:
        predicted = self._predict(self.fit(self.X, self.truth), self.X)
        return confusion_matrix(predicted=predicted, truth=self.truth)

    def held_out(self, cases: Positions) -> Labels:
        """The predictions for these cases of the rule fitted without them."""
        others = np.delete(np.arange(len(self.truth)), cases)
        try:
            rule = self.fit(self.X.take(others, axis=0), self.truth[others])
        except ValueError as error:
            error.add_note(f"This happened in the fit that leaves out position {listed(cases)}.")
            raise
        return self._predict(rule, self.X.take(cases, axis=0))

    def error(self, sets: Iterable[Positions]) -> float:
        wrong = [self.held_out(cases) != self.truth[cases] for cases in sets]
        return float(np.concatenate(wrong).mean())

    def _predict(self, rule: Predictor, X: Any) -> Labels:
        predicted = as_labels(rule.predict(X), "The prediction")
        if len(predicted) != len(X) or not self.labels.issuperset(pd.unique(predicted)):
            raise ValueError(
                f"The fit predicts {listed(predicted)}, but an error rate needs one of the "
                "groups' labels for each case. Use a classifier, not a regression."
            )
        return predicted


def _lda_options(fit: Fitter) -> dict[str, Any] | None:
    if isinstance(fit, partial) and fit.func is fit_lda and not fit.args:
        return fit.keywords
    return {} if fit is fit_lda else None


def _shuffled(n: int, seed: Seed) -> Positions:
    if seed is None:
        raise ValueError("A random split needs a seed, so that it can be repeated. Add seed=1.")
    return np.random.default_rng(seed).permutation(n)
