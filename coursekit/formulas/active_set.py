"""Make an SVM's rough weights exact.

Once it is known which cases lie on a fence, their weights solve linear equations, and every other
weight is at a bound. Rough weights give a good guess at those cases, which is corrected here.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from coursekit.formulas.gram import Gram, submatrix
from coursekit.formulas.inputs import Mask, Matrix, Positions, Vector
from coursekit.formulas.threads import quiet_scipy

MOST_CASES = 10_000  # their kernel matrix takes 800 MB
_ROUNDING = 1e-10
_MOST_ROUNDING = 1e-7
_TOO_ROUGH = 0.1  # libsvm ran out of steps, and its guess is of no use
_ROUNDS = 8
_BOLD_STEPS = 12
_CAREFUL_STEPS = 300
_SPARE_CASES = 100
_WORTH_REUSING = 150  # a smaller matrix is quicker to factorise again
_WORTH_THREADS = 3000
_RIDGE = 1e-12


class Attempt(NamedTuple):
    """Weights within their bounds, and the ESPs that they give without the intercept."""

    gram: Gram
    weights: Vector
    scores: Vector


def exact_weights(rough: Attempt, z: Vector, cost: float) -> tuple[Vector, Vector] | None:
    """The optimal weights and their scores, or None if they are not found."""
    low, high = np.where(z < 0, -cost, 0), np.where(z > 0, cost, 0)
    gram, weights, scores = rough.gram, rough.weights.copy(), rough.scores
    for corrections in range(_ROUNDS):
        whole = _Problem(weights, z - scores, low, high)
        on_fence, astray = whole.inside(), whole.astray(weights, whole.misses - whole.intercept())
        # Once their equations are solved, what the cases on a fence miss it by is rounding.
        # If it is large, solving them a second time shrinks it.
        off_fence = astray[on_fence].max(initial=0)
        allowed = (0, 10 * _ROUNDING, _MOST_ROUNDING)[min(corrections, 2)]
        if astray.max() <= _ROUNDING + min(off_fence, allowed):
            return weights, scores
        if np.count_nonzero(on_fence) > MOST_CASES or not off_fence < _TOO_ROUGH:
            return None
        near = _most_in_doubt(on_fence, astray)
        part = _Problem(*(values[near] for values in whole))
        if (found := part.solve(gram.among(near))) is None:
            return None
        change = np.zeros(len(z))
        change[near], weights[near] = found - part.start, found
        scores = scores + gram.times(change)
    return None


def between_bounds(weights: Vector, cost: float) -> Mask:
    """The cases whose weight is at neither bound, which puts them on a fence."""
    return (weights != 0) & (np.abs(weights) < cost)


def _most_in_doubt(on_fence: Mask, astray: Vector) -> Positions:
    """The cases on a fence, those most astray, and some that a correction may bring to one."""
    free = int(np.count_nonzero(on_fence))
    wrong = min(int(np.count_nonzero(astray[~on_fence] > 0)), free + _SPARE_CASES)
    size = min(int(1.1 * free) + 2 * wrong, MOST_CASES) + _SPARE_CASES
    if size > 0.7 * len(astray) and len(astray) <= MOST_CASES:
        return np.arange(len(astray))  # a stored matrix then needs no copy
    return np.sort(np.where(on_fence, -np.inf, -astray).argsort()[:size])


class _Equations:
    """The change in weights, summing to 0, that puts chosen cases on their fences.

    One Cholesky factor serves all the sets that differ little from the one it was made for:
    each case that has joined or left adds a row and column to a small Schur complement.
    """

    def __init__(self, gram: Matrix) -> None:
        self.gram = gram
        # A constant changes nothing while the weights sum to 0, and a centred kernel needs it.
        self._constant = gram.diagonal().mean()
        self._base = np.zeros(len(gram), dtype=bool)

    def change(self, on_fence: Mask, misses: Vector, total: float) -> Vector:
        size = np.count_nonzero(on_fence)
        if size < _WORTH_REUSING or np.count_nonzero(on_fence ^ self._base) > size / 3:
            self._factorise(on_fence)
        sides = np.column_stack([misses - misses[on_fence].mean(), np.ones(len(misses))])
        by_misses, by_intercept = self._solve(on_fence, sides).T
        return by_misses + (total - by_misses.sum()) / by_intercept.sum() * by_intercept

    def _factorise(self, on_fence: Mask) -> None:
        from scipy.linalg.lapack import dpotrf

        cases = np.flatnonzero(on_fence)
        self._factor, failed = dpotrf(self._square(cases).T, lower=1, clean=0, overwrite_a=1)
        self._base = on_fence & (not failed)
        self._borders: dict[int, Vector] = {}
        if failed:
            raise np.linalg.LinAlgError

    def _square(self, cases: Positions) -> Matrix:
        square = submatrix(self.gram, cases, cases)
        square += self._constant
        square.flat[:: len(cases) + 1] *= 1 + _RIDGE  # cases may repeat
        return square

    def _solve(self, on_fence: Mask, sides: Matrix) -> Matrix:
        solved, halfway = np.zeros_like(sides), self._halfway(sides[self._base])
        if len(moved := np.flatnonzero(on_fence ^ self._base)):
            joined, border = on_fence[moved, None], self._border(moved)
            schur = self._square(moved) * joined * joined.T - border @ border.T
            solved[moved] = np.linalg.solve(schur, sides[moved] * joined - border @ halfway)
            halfway -= border.T @ solved[moved]
        solved[self._base] = self._halfway(halfway, back=True)
        return solved * on_fence[:, None]

    def _border(self, moved: Positions) -> Matrix:
        new = np.array([case for case in moved if case not in self._borders], dtype=np.intp)
        if len(new):
            base = np.flatnonzero(self._base)
            joining = submatrix(self.gram, new, base) + self._constant
            rows = np.where(self._base[new, None], new[:, None] == base, joining)
            self._borders.update(zip(new, self._halfway(rows.T).T, strict=True))
        return np.array([self._borders[case] for case in moved])

    def _halfway(self, sides: Matrix, back: bool = False) -> Matrix:
        from scipy.linalg.lapack import dtrtrs

        return dtrtrs(self._factor, sides, lower=1, trans=back)[0]


class _Problem(NamedTuple):
    """Weights to start from, Z less the ESP that they give, and their bounds."""

    start: Vector
    misses: Vector
    low: Vector
    high: Vector

    def inside(self) -> Mask:
        return (self.low < self.start) & (self.start < self.high)

    def intercept(self) -> float:
        if (on_fence := self.inside()).any():
            return float(self.misses[on_fence].mean())
        least = self.misses[self.start < self.high].max(initial=-np.inf)
        return float(least + self.misses[self.start > self.low].min(initial=np.inf)) / 2

    def astray(self, weights: Vector, misses: Vector) -> Vector:
        """How far each case is from its fence, on a side that its weight does not allow."""
        rising = np.where(weights < self.high, misses, -np.inf)
        return np.maximum(rising, np.where(weights > self.low, -misses, -np.inf))

    def solve(self, gram: Matrix) -> Vector | None:
        equations = _Equations(gram)
        with quiet_scipy(len(gram), _WORTH_THREADS), suppress(np.linalg.LinAlgError):
            found = self._solve_boldly(equations)
            return self._solve_carefully(equations) if found is None else found
        return None

    def _solve_boldly(self, equations: _Equations) -> Vector | None:
        """Correct every misplaced case at once. Quick, but it can go round in circles."""
        weights, on_fence, before = self.start, self.inside(), np.inf
        for _ in range(_BOLD_STEPS):
            if not on_fence.any():
                break
            aim = weights + self._change(equations, on_fence, weights)
            misses = self._misses(equations, aim)
            weights = aim.clip(self.low, self.high)
            astray = self.astray(weights, misses - misses[on_fence].mean())
            misplaced = np.where(on_fence, weights != aim, astray > _ROUNDING)
            if not misplaced.any():
                return weights
            if misplaced.sum() > before + 5:
                break
            on_fence, before = on_fence ^ misplaced, misplaced.sum()
        return None

    def _solve_carefully(self, equations: _Equations) -> Vector | None:
        """Correct one case at a time, within the bounds, so that no step makes the fit worse."""
        weights, on_fence = self.start, self.inside()
        for _ in range(_CAREFUL_STEPS):
            if np.count_nonzero(on_fence) > 1:
                change = self._change(equations, on_fence, weights)
                bounds = np.where(change > 0, self.high, self.low)
                with np.errstate(all="ignore"):
                    room = np.where(change != 0, (bounds - weights) / change, np.inf)
                first = room.argmin()
                weights = (weights + min(room[first], 1) * change).clip(self.low, self.high)
                if room[first] < 1:
                    weights[first], on_fence[first] = bounds[first], False
                    continue
            misses = self._misses(equations, weights)
            if on_fence.any():
                intercept = misses[on_fence].mean()
            else:
                intercept = self._replace(start=weights, misses=misses).intercept()
            astray = np.where(on_fence, 0, self.astray(weights, misses - intercept))
            if astray.max() <= _ROUNDING:
                return weights
            on_fence[astray.argmax()] = True
        return None

    def _misses(self, equations: _Equations, weights: Vector) -> Vector:
        return self.misses - equations.gram @ (weights - self.start)

    def _change(self, equations: _Equations, on_fence: Mask, weights: Vector) -> Vector:
        lost = (self.start - weights).sum()
        return equations.change(on_fence, self._misses(equations, weights), lost)
