"""Leave-one-out predictions for LDA from a single fit.

Let case i lie at r from the mean of its group, of size n_g, and let c = n_g / (n_g - 1).
Without the case, that mean lies at c r from it, and the pooled scatter matrix loses c r r'.
"""

import numpy as np

from coursekit.formulas.discriminant import log_priors, means_and_whitener
from coursekit.formulas.inputs import Grouped, Matrix, Positions

# An update is trusted only if it leaves this share of the scatter and has this clear a winner.
SAFE = 1e-6


def updated_predictions(
    data: Grouped, dispersion: str = "pooled", priors: str = "equal"
) -> tuple[Positions, Positions]:
    """Each case's predicted group code, and the cases so near a tie or a singular matrix that
    only a refit can decide them."""
    means, root = means_and_whitener(data, dispersion)
    n, G = len(data.X), len(data.classes)
    own = data.codes[:, None] == np.arange(G)
    sizes = own.sum(axis=0)
    alone = sizes[data.codes] == 1
    c = sizes[data.codes] / np.maximum(sizes[data.codes] - 1, 1)

    def whitened(rows: Matrix) -> Matrix:
        return rows * root if root.ndim == 1 else rows @ root

    r = whitened(data.X - means[data.codes])
    centres = whitened(means - means[0])
    # The share of the scatter that is left, along r or along each axis.
    if dispersion == "identity":
        left = np.ones((n, 1))
    else:
        lost = np.vecdot(r, r)[:, None] if dispersion == "pooled" else r**2
        left = 1 - (c / (n - G))[:, None] * lost
    singular = left.min(axis=1) < SAFE
    left[singular] = 1

    distances = np.empty((n, G))
    for j in range(G):
        u = r + (centres - centres[j])[data.codes]
        if dispersion == "pooled":  # the Sherman-Morrison formula
            distances[:, j] = np.vecdot(u, u) + c / (n - G) * np.vecdot(u, r) ** 2 / left[:, 0]
        else:
            distances[:, j] = np.vecdot(u, u / left)
    distances[own] *= c**2
    if dispersion != "identity":
        distances *= (n - 1 - G) / (n - G)

    scores = log_priors(np.maximum(sizes - own, 1), priors) - distances / 2
    second, best = np.sort(scores, axis=1)[:, -2:].T
    close = best - second <= SAFE * np.abs(second)
    return scores.argmax(axis=1), np.flatnonzero(alone | singular | close)
