"""A kernel's values between training cases, either stored or worked out when they are needed."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from coursekit.formulas.inputs import Matrix, Positions, Vector

_BLOCK_ENTRIES = 2**17


class StoredGram(NamedTuple):
    values: Matrix

    def among(self, cases: Positions) -> Matrix:
        return (
            self.values if len(cases) == len(self.values) else submatrix(self.values, cases, cases)
        )

    def times(self, weights: Vector) -> Vector:
        return self.values @ weights


class ComputedGram(NamedTuple):
    kernel: Callable[[Matrix, Matrix], Matrix]
    X: Matrix

    def among(self, cases: Positions) -> Matrix:
        # Given one array twice, NumPy would mirror a triangle, slowly.
        return self.kernel(self.X[cases], self.X[cases])

    def times(self, weights: Vector) -> Vector:
        if not (used := weights != 0).any():
            return np.zeros(len(weights))
        return expansion(self.kernel, self.X, self.X[used], weights[used])


Gram = StoredGram | ComputedGram


def expansion(
    kernel: Callable[[Matrix, Matrix], Matrix], X: Matrix, support_vectors: Matrix, weights: Vector
) -> Vector:
    """K(X, support_vectors) @ weights, a block of rows at a time to keep memory small."""
    rows = max(256, _BLOCK_ENTRIES // len(weights))
    blocks = np.split(X, range(rows, len(X), rows))
    return np.concatenate([kernel(block, support_vectors) @ weights for block in blocks])


def submatrix(matrix: Matrix, rows: Positions, columns: Positions) -> Matrix:
    return matrix[rows[:, None], columns]
