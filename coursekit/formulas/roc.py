"""The ROC curve and the area under it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from coursekit.formulas.error_rates import positive_position
from coursekit.formulas.fits import Shown
from coursekit.formulas.inputs import Vector, as_two_groups, as_vector, check_paired

__all__ = ["RocCurve", "auc", "roc_curve"]


@dataclass(frozen=True, eq=False, repr=False)
class RocCurve(Shown):
    """The rates of the rule "positive if score >= threshold", from (0, 0) to (1, 1)."""

    thresholds: Vector
    fpr: Vector
    tpr: Vector
    auc: float

    def _title(self) -> str:
        return f"ROC curve, AUC = {self.auc:.4f}"

    def to_frame(self) -> pd.DataFrame:
        """A row for each threshold."""
        return pd.DataFrame({"threshold": self.thresholds, "FPR": self.fpr, "TPR": self.tpr})


def roc_curve(*, truth: ArrayLike, scores: ArrayLike, positive: Any = None) -> RocCurve:
    """The false and true positive rates at every distinct score.

    High scores point to the positive group: the later label in sorted order, or `positive`.

    >>> curve = roc_curve(truth=[0, 0, 1, 1], scores=[0.1, 0.6, 0.4, 0.9])
    >>> curve.fpr, curve.tpr
    (array([0. , 0. , 0.5, 0.5, 1. ]), array([0. , 0.5, 0.5, 1. , 1. ]))
    """
    classes, codes = as_two_groups(truth, "truth")
    values = as_vector(scores, "scores")
    check_paired(truth=truth, scores=scores)
    is_positive = codes == positive_position(classes.tolist(), positive)
    order = values.argsort()[::-1]
    falling = values[order]
    last_of_ties = np.flatnonzero(np.append(falling[1:] != falling[:-1], True))
    tp = np.append(0, is_positive[order].cumsum()[last_of_ties])
    fp = np.append(0, last_of_ties + 1) - tp
    area = np.diff(fp) @ (tp[1:] + tp[:-1]) / (2 * fp[-1] * tp[-1])  # trapezoids, in whole counts
    return RocCurve(np.append(np.inf, falling[last_of_ties]), fp / fp[-1], tp / tp[-1], float(area))


def auc(*, truth: ArrayLike, scores: ArrayLike, positive: Any = None) -> float:
    """The area under the ROC curve: the chance that a positive case outscores a negative one.

    A tie counts one half. An area below 0.5 is reported as it is.

    >>> auc(truth=[0, 0, 1, 1], scores=[0.1, 0.6, 0.6, 0.9])
    0.875
    """
    return roc_curve(truth=truth, scores=scores, positive=positive).auc
