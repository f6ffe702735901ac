"""ROC curves, sorted p-values and losses."""

import numpy as np
from numpy.typing import ArrayLike

from coursekit import formulas
from coursekit.formulas import inputs
from coursekit.plots import style
from coursekit.plots.style import Axes

__all__ = ["plot_losses", "plot_pvalues", "plot_roc", "plot_roc_points"]


def plot_roc(
    *,
    truth: ArrayLike,
    scores: ArrayLike,
    positive: object = None,
    label: str | None = None,
    show_auc: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """The ROC curve of scores that are high for `positive`, by default the later label.

    Call again with the same `ax` to compare classifiers.
    """
    roc = formulas.roc_curve(truth=truth, scores=scores, positive=positive)
    if show_auc:
        area = f"AUC = {formulas.auc(truth=truth, scores=scores, positive=positive):.3f}"
        label = f"{label}, {area}" if label else area
    return plot_roc_points(fpr=roc.fpr, tpr=roc.tpr, label=label, ax=ax)


def plot_roc_points(
    *, fpr: ArrayLike, tpr: ArrayLike, label: str | None = None, ax: Axes | None = None
) -> Axes:
    """The ROC curve from (0, 0) to (1, 1) through the given rates. It does not show the AUC."""
    across, up = inputs.as_vector(fpr, "fpr"), inputs.as_vector(tpr, "tpr")
    inputs.check_paired(fpr=fpr, tpr=tpr)
    order = np.lexsort([up, across])
    across, up = np.r_[0, across[order], 1], np.r_[0, up[order], 1]
    if (np.diff([across, up]) < 0).any():
        raise ValueError("fpr and tpr must lie between 0 and 1, and rise together.")
    ax = style.axes(ax, "False positive rate", "True positive rate")
    if not ax.lines:
        ax.plot([0, 1], [0, 1], color=style.GREY, linestyle=":", linewidth=1, label="Chance")
    style.curve(
        ax, across, up, label, marker="o" if order.size <= style.FEW else None, markersize=4
    )
    ticks, limits = np.linspace(0, 1, 6), (-0.02, 1.02)
    ax.set(xticks=ticks, yticks=ticks, xlim=limits, ylim=limits, aspect="equal")
    ax.set_xticks(ticks[1:] - 0.1, minor=True)
    ax.set_yticks(ticks[1:] - 0.1, minor=True)
    ax.grid(which="both", color="0.88", linewidth=0.6)
    style.legend(ax, "lower right")
    return ax


def plot_pvalues(
    pvalues: ArrayLike, alpha: float, *, smallest: int | None = None, ax: Axes | None = None
) -> Axes:
    """The sorted p-values against their rank k, with the Bonferroni and BH cutoffs.

    Of many p-values, only the `smallest` are shown: by default twice as many as BH rejects,
    and at least 50. The cutoffs always count all m tests.
    """
    rejected = formulas.k_hat(pvalues, alpha)
    p = np.sort(inputs.as_vector(pvalues, "pvalues"))
    m = p.size
    shown = max(50, 2 * rejected) if smallest is None else inputs.as_count(smallest, "smallest")
    k = np.arange(1, min(shown, m) + 1)
    ax = style.axes(ax, "Rank k" if k.size == m else f"Rank k, of {m:,} tests", "p-value")
    style.curve(ax, k, formulas.bh_cutoffs(m, alpha)[k - 1], "BH cutoff")
    style.curve(ax, k, np.full(k.size, alpha / m), "Bonferroni cutoff")
    for group, ranks, name in (
        (1, k[:rejected], "Rejected by BH"),
        (0, k[rejected:], "Not rejected"),
    ):
        if ranks.size:
            style.points(ax, ranks, p[ranks - 1], group, name)
    ax.locator_params(axis="x", integer=True)
    style.legend(ax, "upper left")
    return ax


def plot_losses(*, ax: Axes | None = None) -> Axes:
    """The hinge, logistic and misclassification losses of a case, against Z x ESP."""
    margin = np.linspace(-3, 3, 121)
    z = np.ones_like(margin)
    ax = style.axes(ax, "Z \N{MULTIPLICATION SIGN} ESP", "Loss")
    style.curve(ax, margin, formulas.hinge_loss(z, margin), "Hinge (SVM)")
    style.curve(ax, margin, formulas.logistic_loss(z, margin), "Logistic")
    style.curve(ax, [-3, 0, 0, 3], [1, 1, 0, 0], "Misclassification")
    style.legend(ax, "upper right")
    return ax
