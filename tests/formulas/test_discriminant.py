from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference_values import REFERENCE
from sklearn.neighbors import KNeighborsClassifier

import coursekit as ck

DISPERSIONS = ["pooled", "diagonal", "identity"]


def data_of(r):
    data = getattr(ck.datasets, r["data"])()
    return data[r["x"]], data[r["y"]]


@pytest.mark.parametrize("r", REFERENCE["discriminant"])
def test_discriminant_functions_match_r(r):
    X, groups = data_of(r)
    S = ck.pooled_covariance(X, groups)
    by_group = X.groupby(groups)
    assert_allclose(S, r["S_pool"], rtol=1e-8)
    assert_allclose(ck.pool_covariances([x.cov() for _, x in by_group], by_group.size()), S)
    reordered = pd.DataFrame(S, X.columns, X.columns).iloc[::-1, ::-1]
    for fit in ck.fit_lda(X, groups), ck.lda_from_moments(by_group.mean()[::-1], reordered):
        assert list(map(str, fit.classes)) == r["levels"]
        assert_allclose(fit.means, r["means"], rtol=1e-8)
        assert_allclose(fit.intercept, r["alpha"], rtol=1e-8)
        assert_allclose(fit.slopes.T, r["beta_rows_groups"], rtol=1e-8)
        assert_allclose(fit.scores(X[:3]), r["d_first3"], rtol=1e-8)


@pytest.mark.parametrize("method", ["lda", "qda"])
@pytest.mark.parametrize("case", REFERENCE["discriminant"])
def test_error_rates_match_r(case, method):
    (X, groups), r, fit = data_of(case), case[method], getattr(ck, f"fit_{method}")
    predicted, folds = fit(X, groups).predict(X), np.arange(len(X)) % 5
    table = ck.confusion_matrix(predicted=predicted, truth=groups)
    assert_array_equal(np.flatnonzero(predicted != groups) + 1, r["misclassified"])
    assert_array_equal(table, r["confusion_rows_predict_cols_truth"])
    assert_allclose(fit(X, groups).posterior(X[:3]), r["posterior_first3"], rtol=1e-7)
    assert_allclose(ck.apparent_error(fit, X, groups), r["aer"])
    assert_allclose(ck.apparent_error_by_group(fit, X, groups), r["aer_by_group"])
    assert_allclose(ck.loo_error(fit, X.to_numpy(), groups), r["loo_error"])
    assert_allclose(ck.kfold_error(fit, X, groups, folds), r["cv5_error"])
    assert_allclose(ck.validation_error(fit, X, groups, folds == 0), r["validation_error_fold1"])
    proportional = ck.apparent_error(partial(fit, priors="proportional"), X, groups)
    assert_allclose(proportional, r["aer_default_proportional_priors"])


@pytest.mark.parametrize("dispersion", ["diagonal", "identity"])
def test_wide_lda_matches_r(dispersion):
    r, khan = REFERENCE["highdim_lda"][0][dispersion], ck.datasets.khan()
    train, test = khan[khan.split == "train"], khan[khan.split == "test"]
    fit, X = partial(ck.fit_lda, dispersion=dispersion), train.iloc[:, 2:]
    rule = fit(X, train.tumor)
    assert_allclose(rule.scores(train.iloc[0])[0], r["d_first"], rtol=1e-8)
    assert list(map(str, rule.predict(test))) == r["test_pred"]
    assert_allclose(np.mean(rule.predict(test) != test.tumor), r["test_error"])
    assert_allclose(ck.apparent_error(fit, X, train.tumor), r["aer"])
    assert_allclose(ck.loo_error(fit, X, train.tumor), r["loo_error"])


@pytest.mark.parametrize("priors", ["equal", "proportional"])
@pytest.mark.parametrize("dispersion", DISPERSIONS)
def test_updating_gives_what_refitting_gives(dispersion, priors):
    fit = partial(ck.fit_lda, dispersion=dispersion, priors=priors)
    rng = np.random.default_rng(0)
    for trial in range(40):
        groups = np.repeat(list("cab"), [rng.integers(1, 4), 5, 9])
        shape = len(groups), rng.integers(1, 5)
        # Whole numbers make ties, and the offset would expose cancellation.
        X = rng.integers(0, 4, shape) if trial % 2 else rng.standard_t(2, shape) + 1e6
        refitted = ck.loo_predictions(lambda X, groups: fit(X, groups), X, groups)
        assert_array_equal(ck.loo_predictions(fit, X, groups), refitted)


@pytest.mark.parametrize("dispersion", ["pooled", "diagonal"])
def test_leaving_out_the_only_varying_case_is_singular(dispersion):
    with pytest.raises(ValueError, match=r"(?s)singular.*leaves out position 2"):
        ck.loo_error(partial(ck.fit_lda, dispersion=dispersion), [0, 0, 1, 5, 5], list("aaabb"))


@pytest.mark.parametrize("fit", [ck.fit_lda, ck.fit_qda])
def test_units_and_origin_do_not_change_the_classes(fit):
    X, groups = data_of(REFERENCE["discriminant"][1])
    moved = X * [1e-8, 1, 1e8, 1] + [0, 1e9, 0, 0]
    assert_array_equal(fit(moved, groups).predict(moved), fit(X, groups).predict(X))


def test_esp_is_positive_for_the_later_label_and_a_tie_goes_to_the_first():
    fit = ck.fit_lda([7, 9, 1, 3], list("bbaa"), dispersion="identity")
    assert fit.esp([4, 5, 6]).tolist() == [-6, 0, 6]
    assert fit.predict([4, 5, 6]).tolist() == list("aab")


@pytest.mark.parametrize(("n", "p"), [(50, 3), (400, 3), (400, 30), (40, 2000)])
@pytest.mark.parametrize("origin", [0, 5, 1e7])
def test_knn_matches_scikit_learn(n, p, origin):
    rng = np.random.default_rng(n + p)
    X, W, groups = rng.normal(size=(n, p)), rng.normal(size=(n, p)), rng.integers(3, size=n)
    expected = KNeighborsClassifier(4).fit(X, groups).predict(W)
    assert_array_equal(ck.fit_knn(X + origin, groups, k=4).predict(W + origin), expected)


def test_knn_with_tied_distances_ignores_the_order_and_number_of_cases():
    rng = np.random.default_rng(0)
    X, groups = rng.integers(0, 30, (400, 2)) / 10, rng.integers(2, size=400)
    votes = ck.fit_knn(X, groups, k=3).votes(X)
    assert votes.sum(axis=1).max() > 3
    assert_array_equal(ck.fit_knn(X[::-1], groups[::-1], k=3).votes(X[:100]), votes[:100])


FLAT = pd.DataFrame({"x": [1, 2, 4, 7, 8, 6], "flat": 0.1})
AB = list("aaabbb")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ck.fit_lda(np.eye(6), AB), 'singular: 6 variables.*"diagonal"'),
        (lambda: ck.fit_lda(FLAT, AB), "singular"),
        (lambda: ck.fit_lda(FLAT.assign(flat=FLAT.x / 3), AB), "linear combination"),
        (lambda: ck.fit_lda(FLAT, AB, "diagonal"), "'flat' of X is constant"),
        (lambda: ck.fit_lda(FLAT, AB, "diag"), "dispersion must be one of"),
        (lambda: ck.fit_lda(FLAT.x, AB, priors=[0.5, 0.5]), "priors must be one of"),
        (lambda: ck.fit_lda(FLAT.x, list("aabbcc")).esp(1), "two groups"),
        (lambda: ck.fit_qda(FLAT, AB), "group 'a' is singular"),
        (lambda: ck.fit_knn(FLAT, AB, k=7), "from 1 to 6"),
        (lambda: ck.pooled_covariance([1, 2], ["a", "b"]), "one case"),
        (lambda: ck.pool_covariances([1, 2], [3]), "size for each"),
        (lambda: ck.lda_from_moments(np.eye(2), [[1, 2], [2, 1]]), "positive definite"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
