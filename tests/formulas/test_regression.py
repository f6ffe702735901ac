import numpy as np
import pytest
from numpy.testing import assert_allclose
from reference_values import REFERENCE

import coursekit as ck

R = REFERENCE["mreg"][0]
DATA = ck.datasets.blood_pressure()
X, Z = DATA[R["x"]], DATA[R["y"]]
V = DATA[R["y"] + R["x"]]
LAMS = R["ridge"]["lambda"]
ESTIMATORS = {
    "ols": (ck.fit_mreg, R["B"]),
    "ridge a": (lambda X, Z: ck.fit_ridge(X, Z, LAMS[0]), R["ridge"]["a_common_first_lambda"]),
    "ridge b": (lambda X, Z: ck.fit_ridge(X, Z, LAMS), R["ridge"]["b_per_response"]),
    "ridge c": (lambda X, Z: ck.fit_ridge(X, Z, LAMS, refit=True), R["ridge"]["c_ols_on_b_scores"]),
    "opls a": (ck.fit_opls, R["opls"]["a"]),
    "opls b": (lambda X, Z: ck.fit_opls(X, Z, refit=True), R["opls"]["b"]),
    "constructed": (
        lambda X, Z: ck.fit_constructed(X, Z, ck.cross_covariance(X, Z)),
        R["opls"]["b"],
    ),
    "pcr": (lambda X, Z: ck.fit_pcr(X, Z, 2), R["pcr"][0]["B"]),
    "scaled pcr": (lambda X, Z: ck.fit_pcr(X, Z, 2, matrix="correlation"), R["pcr"][1]["B"]),
}


@pytest.mark.parametrize("name", ESTIMATORS)
def test_estimators_match_r_and_read_columns_by_name(name):
    estimator, expected = ESTIMATORS[name]
    fit = estimator(X, Z)
    assert_allclose(fit.coefficients, expected, rtol=1e-8)
    assert_allclose(fit.predict(DATA.iloc[:, ::-1]), fit.fitted)
    assert_allclose(fit.fitted + fit.residuals, Z)
    assert "diastolic" in fit._repr_html_()


def test_the_other_quantities_match_r():
    fit, opls = ck.fit_mreg(X, Z), ck.fit_opls(X, Z)
    moments = ck.mreg_from_moments(V.mean()[::-1], V.cov(), m=2)
    for ours, theirs in [
        (fit.standard_errors, R["se"]),
        (fit.residual_covariance, R["Sigma_eps_div_n_minus_ncolX"]),
        (fit.fitted[:3], R["fitted_first3"]),
        (ck.mreg_coefficients(np.c_[np.ones(len(X)), X], Z), R["B"]),
        (moments.coefficients, R["B"]),
        (moments.conditional_covariance, R["Sigma_y_given_x_plugin_div_n_minus_1"]),
        (ck.conditional_normal(V.mean(), V.cov(), 2, X.iloc[0, ::-1]).mean, R["fitted_first3"][0]),
        (opls.eta, R["opls"]["Sigma_xy_div_n_minus_1"]),
        (opls.multiplier, R["opls"]["lambda"]),
        (ck.opls_eta(X, Z.systolic).standard_errors, R["opls"]["se_eta_first_response"]),
        (ck.fit_mmle(X, Z).slopes, R["mmle_slopes"]),
    ]:
        assert_allclose(ours, theirs, rtol=1e-8)


def test_conditioning_on_ax_is_least_squares_on_ax():
    A = np.random.default_rng(0).normal(size=(2, 5))
    y = ck.conditional_normal(V.mean(), V.cov(), 2, given=[3, 4], A=A)
    fit = ck.fit_mreg(X.to_numpy() @ A.T, Z)
    assert_allclose(y.mean, fit.predict([3, 4])[0])
    assert_allclose(y.covariance, np.cov(fit.residuals.T))


@pytest.mark.parametrize("shape", [(40, 6), (12, 30), (9, 9)])
@pytest.mark.parametrize("lam", [1e-9, 0.3, 1e5])
@pytest.mark.parametrize("form", ["primal", "dual"])
def test_ridge_is_least_squares_on_augmented_data(shape, lam, form):
    rng, (n, p) = np.random.default_rng(1), shape
    x, z = 50 + rng.normal(size=shape) * 10 ** rng.uniform(-1, 2, p), rng.normal(size=n)
    tall = np.vstack([x - x.mean(axis=0), np.sqrt(lam) * np.eye(p)])
    expected = np.linalg.lstsq(tall, np.r_[z - z.mean(), np.zeros(p)])[0]
    slopes = ck.fit_ridge(x, z, lam, form=form).slopes
    assert_allclose(slopes, expected, atol=1e-6 * np.abs(expected).max())


@pytest.mark.parametrize("shape", [(40, 200), (1000, 1100), (1100, 1000)])
def test_pcr_uses_the_leading_singular_vectors(shape):
    rng = np.random.default_rng(2)
    x, z = rng.normal(size=shape), rng.normal(size=shape[0])
    u, s, vt = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)
    assert_allclose(ck.fit_pcr(x, z, 3).slopes, vt[:3].T @ (z @ u[:, :3] / s[:3]))


def test_pcr_sees_a_tie_among_a_thousand_components():
    sizes = np.diag(np.r_[9, 5, 5, np.linspace(1, 2, 997)])
    x, z = np.vstack([sizes, -sizes]), np.arange(2000)
    assert_allclose(ck.fit_pcr(x, z, 3).eigenvalues, np.array([81, 25, 25]) * 2 / 1999)
    with pytest.raises(ValueError, match="same variance"):
        ck.fit_pcr(x, z, 2)


@pytest.mark.parametrize("origin", [0, 3, 80, 1e4, 1e12])
@pytest.mark.parametrize("p", [2, 9])
def test_the_origin_costs_no_digits(origin, p):
    rng = np.random.default_rng(p)
    x = rng.integers(-9, 10, (3001, p))
    z = x @ np.arange(1, p + 1)
    assert_allclose(ck.cross_covariance(x + origin, z + origin), np.cov(z, x.T)[0, 1:], rtol=1e-12)
    with pytest.raises(ValueError, match="constant"):
        ck.fit_mmle(np.c_[x, np.full(3001, origin / 7)], z)


def test_least_squares_does_not_depend_on_units():
    units = np.array([1e-8, 1, 1e8, 1e3, 1e-3])
    assert_allclose(ck.fit_mreg((X + 1e5) * units, Z).slopes * units[:, None], R["B"][1:])


def test_too_few_cases_for_constructed_predictors_only_warn():
    with pytest.warns(ck.SampleSizeWarning, match="34 cases"):
        ck.fit_opls(X[:33], Z[:33], refit=True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ck.fit_mreg(X.assign(c=0.1), Z), "constant"),
        (lambda: ck.fit_mreg(X.assign(c=X.age / 3 + X.height), Z), "combination"),
        (lambda: ck.fit_mreg(X[:4], Z[:4]), "only 4 cases"),
        (lambda: ck.fit_mreg(X, Z[1:]), "same cases"),
        (lambda: ck.fit_mreg([1, 2, None], [1, 2, 3]), "missing"),
        (lambda: ck.fit_mreg([1, 2], [1, 3]).residual_covariance, "exact"),
        (lambda: ck.mreg_coefficients(X, Z), "column of ones"),
        (lambda: ck.fit_ridge(X, Z, -1), "0 or more"),
        (lambda: ck.fit_ridge(X, Z, [1, 2, 3]), "each of the 2"),
        (lambda: ck.fit_opls(X.age, Z, refit=True), "collinear"),
        (lambda: ck.fit_constructed(np.c_[X.height, X.height / 3], Z, [1, -3]), "constant"),
        (lambda: ck.fit_mmle(X.assign(c=0.1), Z), "'c'"),
        (lambda: ck.fit_pcr(X, Z, 6), "from 1 to 5"),
        (lambda: ck.fit_pcr(X.assign(c=X.age), Z, 6), "only 5"),
        (lambda: ck.fit_pcr([[1, 0], [-1, 0], [0, 1], [0, -1]], range(4), 1), "same variance"),
        (lambda: ck.mreg_from_moments([0, 0], [[1, 2], [2, 1]], 1), "negative variance"),
        (lambda: ck.mreg_from_moments([0, 0], [[1, 0.2], [0.3, 1]], 1), "symmetric"),
        (lambda: ck.mreg_from_moments(V.mean(), V.cov(), 2, A=np.ones((2, 5))), "row of A"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("closeness", [1, 0.04, 1e-5])
def test_correlated_columns_give_the_fit_and_errors_of_statsmodels(closeness):
    import statsmodels.api as sm

    rng = np.random.default_rng(3)
    X, y = rng.normal(size=(9001, 3)), rng.normal(size=9001)
    X[:, 1] = X[:, 0] + closeness * X[:, 1]
    fit, peer = ck.fit_mreg(X, y), sm.OLS(y, sm.add_constant(X)).fit()
    assert_allclose(fit.coefficients, peer.params)
    assert_allclose(fit.standard_errors, peer.bse)
    with pytest.raises(ValueError, match="singular"):
        ck.fit_mreg(np.c_[X, X[:, 0] - X[:, 1]], y)
