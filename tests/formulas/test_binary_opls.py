import numpy as np
import pytest
from numpy.testing import assert_allclose
from reference_values import REFERENCE

import coursekit as ck

R = REFERENCE["binary_opls"][0]
NOTES = ck.datasets.banknote()
X, Y = NOTES[R["x"]], NOTES.Status


def test_both_estimators_match_r():
    iid, two = ck.fit_binary_opls(X, Y), ck.fit_binary_opls(X, Y, sampling="two-sample")
    lda_direction = np.linalg.solve(ck.pooled_covariance(X, Y), two.eta)
    for ours, key in [
        (ck.binary_covariance(X, Y), "Sigma_xY_div_n"),
        (ck.cross_covariance(X, Y, ddof=0), "Sigma_xY_div_n"),
        (ck.cross_covariance(X, Y), "Sigma_xY_div_n_minus_1"),
        (iid.eta, "Sigma_xY_div_n"),
        (two.eta, "mean_diff"),
        (two.inference.sigma_w, "Sigma_w_two_sample"),
        (two.inference.test().statistic, "wald_mean_diff_zero"),
        (two.intercept, "alpha"),
        (two.multiplier, "lambda_for_mean_diff"),
        (two.slopes, "beta"),
        (iid.slopes, "beta"),
        (np.mean(iid.predict(NOTES) != Y), "aer"),
        (ck.fit_mreg(X, Y).slopes / lda_direction, "ols_over_lda_ratio"),
    ]:
        assert_allclose(ours, R[key], rtol=1e-6)


def test_one_hypothesis_in_any_form_gives_one_test():
    estimate = ck.binary_eta(X[85:150], Y[85:150])
    by_name = estimate.test(variables="Left")
    assert_allclose(estimate.test([[0, 1, 0], [0, -2, 0]]), by_name)
    assert_allclose(by_name.pvalue, estimate.pvalues[1])


@pytest.mark.parametrize("sampling", ["iid", "two-sample"])
def test_intervals_and_tests_hold_their_level(sampling):
    rng, shift, n = np.random.default_rng(3), np.array([2.0, 0, 0]), 400
    eta = shift * (0.3 * 0.7 if sampling == "iid" else 1)
    covered, rejected = [], []
    for _ in range(1000):
        y = rng.random(n) < 0.3 if sampling == "iid" else np.arange(n) < 120
        x = rng.normal(size=(n, 3)) * (1 + y[:, None]) + np.outer(y, shift)
        estimate = ck.binary_eta(x, y, sampling=sampling)
        lower, upper = estimate.intervals().T
        covered.append((lower <= eta) & (eta <= upper))
        rejected.append(estimate.test(variables=[1, 2]).pvalue <= 0.05)
    assert_allclose(np.mean(covered, axis=0), 0.95, atol=0.025)
    assert_allclose(np.mean(rejected), 0.05, atol=0.025)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ck.fit_binary_opls([1, 2, 3, 4], list("aabb")), "separates"),
        (lambda: ck.fit_binary_opls([1, 4, 2, 3], list("aabb")), "same mean"),
        (lambda: ck.binary_eta(X, Y, sampling="paired"), "two-sample"),
        (lambda: ck.binary_eta(np.eye(4, 9), list("aabb")).test(), "Test fewer"),
        (lambda: ck.binary_eta(X, Y).test(variables=["Right"]), "no column 'Right'"),
        (lambda: ck.binary_eta(X, Y).intervals(95), "between 0 and 1"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
