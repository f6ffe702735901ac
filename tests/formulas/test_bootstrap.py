from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from reference_values import REFERENCE

import coursekit as ck

NOTES = ck.datasets.banknote()


@pytest.mark.parametrize("expected", REFERENCE["prediction_region"][0]["by_delta"])
def test_the_region_matches_r(expected):
    points = NOTES.loc[NOTES.Status == 0, ["Bottom", "Top"]]
    region = ck.prediction_region(points, expected["delta"])
    assert_allclose(
        [region.q, region.rank, region.cutoff, region.squared_distance(expected["theta0"])],
        [expected[key] for key in ("q", "U", "cutoff_D2_order_statistic", "D2_theta0")],
    )
    assert region.contains(points).sum() >= region.rank


def test_resamples_stay_within_groups_and_reach_every_case():
    groups = np.array(list("abcabaa"))
    drawn = ck.bootstrap_within_groups(lambda x, _: x, range(7), groups, resamples=50).astype(int)
    assert (groups[drawn] == groups).all()
    assert set(drawn.flat) == set(range(7))


def test_a_fit_stands_for_its_coefficients():
    svm, X = partial(ck.fit_svm, lam=1), NOTES[["Bottom", "Top"]]
    replicates = ck.bootstrap_within_groups(svm, X, NOTES.Status, resamples=100)
    region = ck.prediction_region(replicates[:, 1:])
    assert region.contains(svm(X, NOTES.Status).slopes)
    assert not region.contains([0, 0])
    with pytest.warns(ck.SampleSizeWarning, match="20p = 40"):
        ck.bootstrap_within_groups(svm, X[90:], NOTES.Status[90:], resamples=1)


def test_the_region_covers_the_truth_at_its_level():
    rng, y = np.random.default_rng(4), np.arange(120) % 2
    contrast = (2 * y - 1) / 60
    covered = 0
    for _ in range(400):
        x = rng.normal(size=(120, 2)) + np.outer(y, [1, -2])
        T = ck.bootstrap_within_groups(lambda x, _: contrast @ x, x, y, resamples=150, seed=rng)
        covered += ck.prediction_region(T, delta=0.1).contains([1, -2])
    assert covered / 400 == pytest.approx(0.9, abs=0.045)


def test_an_entry_that_never_varies_is_refused():
    with pytest.raises(ValueError, match="never varies"):
        ck.prediction_region(np.c_[np.arange(200), np.zeros(200)])
