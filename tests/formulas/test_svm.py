from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from reference_values import REFERENCE
from scipy.optimize import linprog
from sklearn.svm import SVC

import coursekit as ck

R = REFERENCE["svm"][0]
NOTES, PENGUINS = ck.datasets.banknote(), ck.datasets.penguins()
SIX, Y = NOTES.drop(columns="Status"), NOTES.Status
HITTERS = ck.datasets.hitters()
RAW = {
    "notes": (SIX, Y),
    "penguins": (PENGUINS.iloc[:, 2:6], PENGUINS.species == "Chinstrap"),
    "hitters": (HITTERS[["CAtBat", "Years", "Salary"]], HITTERS.League == "N"),
}


def standardised(table):
    return (table - table.mean()) / table.std()


X = standardised(NOTES[R["x"]])


@pytest.mark.parametrize("expected", R["linear"])
def test_linear_and_lasso_fits_match_r(expected):
    fit = ck.fit_svm(X, Y, expected["lambda"])
    assert_allclose([fit.intercept, *fit.slopes], [expected["beta0"], *expected["beta"]], atol=1e-4)
    assert_allclose(fit.objective, expected["objective"], rtol=1e-5)
    assert_allclose(fit.slack.sum(), expected["slack_sum"], rtol=1e-4)
    assert len(fit.support) == expected["n_support"]
    assert np.mean(fit.predict(X.iloc[:, ::-1]) != Y) == expected["aer"]
    assert_allclose(fit.weights @ fit.support_vectors, fit.slopes)
    lasso = ck.fit_lasso_svm(X, Y, expected["lambda"])
    assert_allclose(lasso.objective, expected["lasso_svm"]["objective"])


@pytest.mark.parametrize("expected", R["kernel"])
def test_kernel_fits_match_r(expected):
    options = {key: expected[key] for key in ("kernel", "degree", "gamma") if key in expected}
    fit = ck.fit_svm(X, Y, expected["lambda"], **options)
    assert_allclose(fit.esp(X.iloc[:, ::-1]), expected["esp"], atol=1e-4)
    assert_allclose(
        [fit.objective, fit.intercept], [expected["objective"], expected["beta0"]], atol=1e-4
    )
    assert len(fit.support) == expected["n_support"]
    assert expected["kernel"] in repr(fit)


@pytest.mark.parametrize("estimator", [ck.fit_hard_margin, partial(ck.fit_svm, lam=1e-8)])
def test_the_hard_margin_matches_r_and_is_the_limit_of_the_soft(estimator):
    expected, fit = REFERENCE["hard_margin"][0], estimator(SIX, Y)
    assert_allclose(
        [fit.intercept, fit.half_width, fit.fence_gap, *fit.slopes],
        [expected["beta0"], expected["M_half_width"], expected["fence_gap"], *expected["beta"]],
        rtol=1e-6,
    )
    assert list(fit.support + 1) == expected["on_fences"]
    assert_allclose(np.abs(fit.signed_distance(SIX)).min(), fit.half_width)


def test_many_groups_match_r():
    expected = REFERENCE["multiclass_svm"][0]
    x, svm = standardised(PENGUINS[expected["x"]]), partial(ck.fit_svm, lam=expected["lambda"])
    assert list(ck.fit_one_vs_one(svm, x, PENGUINS.species).predict(x)) == expected["ovo_pred"]
    against_all = ck.fit_one_vs_all(svm, x, PENGUINS.species)
    assert list(against_all.predict(x)) == expected["ova_pred"]
    assert_allclose(against_all.scores(x[:3]), expected["ova_esp_first3"], atol=1e-4)


@pytest.mark.parametrize("combine", [ck.fit_one_vs_one, ck.fit_one_vs_all])
@pytest.mark.parametrize("fit", [ck.fit_lda, lambda X, z: SVC().fit(X, z)])
def test_any_binary_classifier_will_do(combine, fit):
    x = standardised(RAW["penguins"][0])
    assert np.mean(combine(fit, x, PENGUINS.species).predict(x) != PENGUINS.species) < 0.05


def assert_optimal(x, y, lam):
    """Feasible dual weights bound the objective from below, so a small gap proves optimality."""
    fit, z = ck.fit_svm(x, y, lam), np.where(y, 1, -1)
    alpha, centred = (
        z[fit.support] * fit.weights,
        fit.support_vectors - np.mean(fit.support_vectors, 0),
    )
    assert ((alpha >= 0) & (alpha <= 1 / (2 * lam))).all()
    assert abs(fit.weights.sum()) < 1e-8 * alpha.sum()
    primal = ck.hinge_loss(z, fit.esp(x)).sum() + lam * fit.slopes @ fit.slopes
    dual = lam * (2 * alpha.sum() - ((fit.weights @ centred) ** 2).sum())
    assert_allclose(primal, dual, rtol=1e-6)


@pytest.mark.parametrize("name", RAW)
@pytest.mark.parametrize("lam", [1e-3, 1, 1e4])
def test_raw_measurements_are_solved(name, lam):
    x, y = RAW[name]
    assert_optimal(x, y, lam)
    z, lasso, ridge = np.where(y, 1, -1), ck.fit_lasso_svm(x, y, lam), ck.fit_svm(x, y, lam)
    assert lasso.objective <= ridge.slack.sum() + lam * np.abs(ridge.slopes).sum() + 1e-6
    for options in [{"kernel": "polynomial", "degree": 2}, {"kernel": "radial", "gamma": 1e-4}]:
        fit = ck.fit_svm(x, y, lam, **options)
        assert_allclose(ck.hinge_loss(z, fit.esp(x)), fit.slack, atol=1e-6)
        dual = 2 * lam * np.abs(fit.weights).sum() - (fit.objective - fit.slack.sum())
        assert_allclose(fit.objective, dual, rtol=1e-3)


@pytest.mark.parametrize("shape", [(1500, 8), (40, 3000)])
@pytest.mark.parametrize("lam", [0.01, 100])
def test_tall_and_wide_data_are_solved(shape, lam):
    rng, y = np.random.default_rng(7), np.arange(shape[0]) % 3 == 0
    assert_optimal(20 + rng.normal(size=shape) + 0.7 * y[:, None], y, lam)


def test_the_wide_lasso_reaches_the_optimum_of_the_whole_programme():
    rng, z = np.random.default_rng(8), np.tile([1, -1], 8)
    x = rng.normal(size=(16, 200))
    rows = np.c_[z, -z, z[:, None] * x, -z[:, None] * x, np.eye(16)]
    whole = linprog(np.r_[0, 0, np.full(400, 0.7), np.ones(16)], -rows, -np.ones(16))
    fit = ck.fit_lasso_svm(x, z, 0.7)
    assert_allclose(fit.objective, whole.fun)
    assert np.count_nonzero(fit.slopes) <= 16


@pytest.mark.parametrize(
    "options", [{"kernel": "radial", "gamma": 1}, {"kernel": "polynomial", "degree": 2}]
)
def test_thousands_of_cases_in_a_ring_are_told_apart(options):
    x = np.random.default_rng(9).normal(size=(3200, 2))
    outside = (x**2).sum(axis=1) > 1.4
    assert np.mean(ck.fit_svm(x, outside, 0.5, **options).predict(x) != outside) < 0.01


def test_small_grids_with_ties_are_solved():
    rng = np.random.default_rng(5)
    for _ in range(60):
        n = rng.integers(2, 10)
        x, y = rng.integers(0, 4, (n, rng.integers(1, 5))), np.r_[0, 1, rng.integers(0, 2, n - 2)]
        assert_optimal(x, y, rng.choice([0.01, 0.5, 50]))
        if ck.is_separable(x, y):
            assert_allclose(((2 * y - 1) * ck.fit_hard_margin(x, y).esp(x)).min(), 1)
        else:
            assert ck.fit_svm(x, y, 1e-4).slack.sum() > 1


def test_kernels_follow_their_definitions():
    x = 1e6 + np.random.default_rng(6).normal(size=(5, 3))
    squares = ((x[:, None] - x) ** 2).sum(axis=2)
    assert_allclose(ck.radial_kernel(x, gamma=0.3), np.exp(-0.3 * squares))
    assert_allclose(ck.polynomial_kernel(x, x[0], degree=3), (1 + x @ x[0]) ** 3)
    assert ck.linear_kernel({"a": 1, "b": 10}, {"b": 2, "a": 3}) == 23


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ck.fit_hard_margin(*RAW["hitters"]), "soft margin"),
        (lambda: ck.fit_hard_margin([1, 1], [-1, 1]), "soft margin"),
        (lambda: ck.fit_svm(X, Y, 0), "fit_hard_margin"),
        (lambda: ck.fit_svm(X, Y, 1, kernel="radial"), "with a gamma"),
        (lambda: ck.fit_svm(X, Y, 1, gamma=1), "alone"),
        (lambda: ck.fit_svm([1, 2, 3], [1, 2, 3], 1), "two groups"),
        (lambda: ck.fit_svm(SIX, Y, 1, kernel="polynomial", degree=90), "Standardise"),
        (lambda: ck.hinge_loss([0, 1], [1, 1]), "2 \\* y - 1"),
        (lambda: ck.hinge_loss([1, 1], [1, 1, 1]), "same cases"),
        (lambda: ck.signed_distance(1, [0, 0], [1, 1]), "no hyperplane"),
        (lambda: ck.fit_one_vs_all(SVC().fit, X, Y), "same object"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def assert_kernel_fit_optimal(x, y, lam, **options):
    fit, z = ck.fit_svm(x, y, lam, **options), np.where(y, 1, -1)
    alpha = z[fit.support] * fit.weights
    assert ((alpha >= 0) & (alpha <= 1 / (2 * lam))).all()
    assert abs(fit.weights.sum()) < 1e-7 * alpha.sum()
    norm = fit.weights @ fit.kernel(fit.support_vectors, fit.support_vectors) @ fit.weights
    primal = ck.hinge_loss(z, fit.esp(x)).sum() + lam * norm
    assert_allclose(primal, lam * (2 * alpha.sum() - norm), rtol=2e-6, atol=1e-8)


def test_genes_that_barely_tell_the_groups_apart_are_solved():
    tumours = ck.datasets.khan().query("split == 'train'")
    genes = (74, 90, 529, 1117, 1297, 1411, 1708, 1716, 1728, 1876, 2122, 2201)
    assert_optimal(tumours[[f"g{gene}" for gene in genes]], tumours.tumor == 3, 1)


@pytest.mark.parametrize("gamma", [0.01, 0.03, 0.1, 0.3, 1])
def test_a_group_hidden_inside_another_is_solved_in_every_fold(gamma):
    x = standardised(PENGUINS[["bill_depth_mm", "body_mass_g"]])
    y, folds = PENGUINS.species == "Chinstrap", ck.random_folds(len(x), 5, seed=1)
    for kept in (folds != fold for fold in range(6)):  # the last keeps every case
        assert_kernel_fit_optimal(x[kept], y[kept], 0.5, kernel="radial", gamma=gamma)


@pytest.mark.parametrize(
    "options", [{"kernel": "radial", "gamma": 0.1}, {"kernel": "polynomial", "degree": 3}]
)
def test_thousands_of_overlapping_cases_are_solved_under_a_small_penalty(options):
    rng = np.random.default_rng(10)
    y = rng.random(2000) < 0.3
    assert_kernel_fit_optimal(rng.normal(size=(2000, 2)) + 0.3 * y[:, None], y, 1e-3, **options)


@pytest.mark.parametrize("seed", range(40))
def test_resampled_real_data_is_solved_at_any_penalty(seed):
    rng = np.random.default_rng(seed)
    table, groups = list(RAW.values())[seed % 3]
    rows = rng.integers(len(table), size=rng.integers(40, 150))
    x, y = table.to_numpy(float)[rows, : rng.integers(1, 4)], groups.to_numpy()[rows]
    lam, scaled = 10 ** rng.uniform(-4, 4), (x - x.mean(axis=0)) / x.std(axis=0)
    assert_optimal(x, y, lam)
    assert_kernel_fit_optimal(scaled, y, lam, kernel="polynomial", degree=1 + seed % 4)
    for cases in (x, scaled):
        assert_kernel_fit_optimal(cases, y, lam, kernel="radial", gamma=10 ** rng.uniform(-3, 1))


def test_useless_predictors_get_slopes_of_exactly_zero():
    fit = ck.fit_svm([1, 2, 3, 4, 2.5], [-1, -1, -1, -1, 1], lam=0.1)
    assert (fit.intercept, fit.slopes.tolist(), fit.half_width) == (-1, [0], np.inf)


def test_cases_on_a_curved_fence_have_no_slack():
    fit = ck.fit_svm(NOTES[["Bottom", "Left"]], Y, 1, kernel="radial", gamma=1)
    assert np.count_nonzero(fit.slack) == np.count_nonzero(np.abs(fit.weights) == 0.5)


@pytest.mark.parametrize("seed", range(5))
def test_a_repeat_of_a_support_vector_is_in_the_support_set_too(seed):
    rng = np.random.default_rng(seed)
    z = np.arange(300) % 2
    X = (rng.normal(size=(300, 2)) + z[:, None]).round()
    fit = ck.fit_svm(X, z, 0.5, kernel="radial", gamma=0.5)
    cases = list(zip(*X.T, z, strict=True))
    supporting = {cases[i] for i in fit.support}
    assert list(fit.support) == [i for i, case in enumerate(cases) if case in supporting]


@pytest.mark.parametrize("repeats", [0, 40])
@pytest.mark.parametrize("lam", [0.05, 20, 5000])
@pytest.mark.parametrize(("p", "degree"), [(120, None), (400, None), (25, 2)])
def test_fits_with_many_variables_meet_the_conditions_for_an_optimum(p, degree, lam, repeats):
    rng = np.random.default_rng(p)
    z = np.where(np.arange(260) % 2, 1, -1)
    X = rng.normal(size=(260, p)) + 0.1 * z[:, None]
    X[:repeats] = X[100 : 100 + repeats]
    options = {"kernel": "polynomial", "degree": degree} if degree else {}
    fit = ck.fit_svm(X, z, lam, **options)
    gram = (1 + X @ X.T) ** degree if degree else X @ X.T
    assert_allclose(fit.esp(X), fit.intercept + gram[:, fit.support] @ fit.weights, atol=1e-7)
    assert_conditions_for_an_optimum(fit, X, z, lam)


@pytest.mark.parametrize(
    ("n", "p", "distance", "rare", "lam", "shape"),
    [
        pytest.param(4000, 8, 4, 0.5, 0.05, {"gamma": 0.05}, id="few cases matter"),
        pytest.param(3000, 2, 7, 0.5, 0.05, {"gamma": 1.5}, id="few matter, but many are near"),
        pytest.param(5200, 4, 2, 0.5, 0.5, {"gamma": 0.2}, id="too many to store the kernel"),
        pytest.param(1500, 40, 2, 0.5, 0.01, {"gamma": 0.02}, id="most lie on a fence"),
        pytest.param(2000, 3, 1, 0.1, 5, {"gamma": 0.5}, id="the ESP is flat along a fence"),
        pytest.param(1500, 5, 3, 0.002, 0.5, {"gamma": 0.1}, id="a group of a few cases"),
        pytest.param(3000, 4, 2, 0.3, 0.01, {"degree": 2}, id="few monomials"),
        pytest.param(2500, 20, 7, 0.5, 1, {"degree": 2}, id="many monomials"),
        pytest.param(5100, 12, 2, 0.5, 100, {"degree": 2}, id="many monomials and many cases"),
        pytest.param(1100, 7, 1, 0.5, 0.01, {"degree": 3}, id="libsvm runs out of steps"),
    ],
)
def test_large_kernel_fits_meet_the_conditions_for_an_optimum(n, p, distance, rare, lam, shape):
    rng = np.random.default_rng(n + p)
    z = np.where(np.arange(n) < rare * n, 1, -1)
    X = rng.normal(size=(n, p)) + distance / 2 / np.sqrt(p) * z[:, None]
    X[-20:] = X[-40:-20]
    fit = ck.fit_svm(X, z, lam, kernel="radial" if "gamma" in shape else "polynomial", **shape)
    assert_conditions_for_an_optimum(fit, X, z, lam)


def test_thousands_of_cases_that_all_lie_on_a_fence_are_solved():
    rng = np.random.default_rng(11)
    y = rng.random(5200) < 0.5
    assert_kernel_fit_optimal(rng.normal(size=(5200, 12)), y, 0.25, kernel="radial", gamma=2)


def assert_conditions_for_an_optimum(fit, X, z, lam):
    weights = np.zeros(len(z))
    weights[fit.support] = fit.weights
    share, agreement = 2 * lam * z * weights, z * fit.esp(X)
    assert abs(weights.sum()) < 1e-9 * np.abs(weights).sum()
    assert share.min() >= 0 and share.max() <= 1 + 1e-12
    assert_allclose(share[agreement < 1 - 1e-7], 1)
    assert not share[agreement > 1 + 1e-7].any()
