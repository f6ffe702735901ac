import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference_values import REFERENCE
from sklearn import metrics
from sklearn.linear_model import LinearRegression

import coursekit as ck

X, AB = [1, 2, 5, 6, 7, 8], list("aaabbb")


@pytest.mark.parametrize("name", ["notes_2x2", "notes_4x4"])
def test_the_tables_in_the_notes(name):
    r = REFERENCE["worked_examples"][name]
    assert_allclose(ck.error_rate(r["rows_predict_cols_truth"]), r["error"])


@pytest.mark.parametrize("n", [40, 2000])
def test_confusion_matrix_is_the_transpose_of_scikit_learns(n):
    predicted, truth = np.random.default_rng(n).choice(list("cab"), (2, n))
    table = ck.confusion_matrix(predicted=predicted, truth=truth)
    assert_array_equal(table, metrics.confusion_matrix(truth, predicted).T)
    assert_allclose(ck.error_rate(table), np.mean(predicted != truth))


def test_labelled_tables_are_read_by_label():
    table = ck.confusion_matrix(predicted=list("aabbb"), truth=list("abbbb"))
    for same in table, table.T, table[::-1]:
        assert ck.sensitivity(same) == 0.75
        assert ck.specificity(same, positive="a") == 0.75
    never_a = pd.crosstab(pd.Series(list("bbbb")), pd.Series(list("abbb")))
    assert ck.error_rate(never_a) == 0.25
    assert ck.false_positive_rate(never_a) == 1


def test_tables_typed_with_their_own_headings_go_by_position():
    counts = [[18, 3], [0, 7]]
    assert ck.sensitivity(pd.DataFrame(counts, columns=[-1, 1])) == 0.7
    assert ck.sensitivity(pd.DataFrame(counts, ["say no", "say yes"], ["no", "yes"])) == 0.7


@pytest.mark.parametrize("seed", range(10))
def test_auc_is_the_share_of_pairs_in_order(seed):
    rng = np.random.default_rng(seed)
    truth, scores = rng.permutation(np.arange(40) < 15), rng.integers(8, size=40)
    share = np.mean(np.sign(np.subtract.outer(scores[truth], scores[~truth])) + 1) / 2
    curve = ck.roc_curve(truth=truth, scores=scores)
    expected = metrics.roc_curve(truth, scores, drop_intermediate=False)
    assert_allclose([curve.fpr, curve.tpr, curve.thresholds], expected)
    assert_allclose(curve.auc, share)
    assert_allclose(ck.auc(truth=truth, scores=scores, positive=False), 1 - share)


def test_kfold_pools_the_counts_of_unequal_folds():
    assert ck.kfold_error(ck.fit_lda, X, AB, folds=[0, 1, 2, 0, 1, 1]) == 1 / 6


def test_seeded_splits():
    penguins = ck.datasets.penguins()
    data = ck.fit_lda, penguins[["bill_depth_mm", "body_mass_g"]], penguins.species
    assert ck.kfold_error(*data, folds=333, seed=0) == ck.loo_error(*data)
    errors = [ck.validation_error(*data, 0.3, seed=seed) for seed in (1, 1, 2, 3)]
    assert errors[0] == errors[1]
    assert len(set(errors)) > 1


def test_a_fit_sees_named_columns_and_never_the_held_out_case():
    seen = []

    def fit(table, groups):
        seen.append(table["x"].tolist())
        return ck.fit_lda(table, groups)

    ck.loo_error(fit, {"x": X}, AB)
    assert seen == [X[:i] + X[i + 1 :] for i in range(6)]


def test_a_finished_fit_is_not_a_way_of_fitting():
    with pytest.raises(TypeError, match="such as fit_lda"):
        ck.loo_error(ck.fit_lda(X, AB), X, AB)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ck.confusion_matrix(predicted=[0, 1], truth=[-1, 1]), "Code them alike"),
        (lambda: ck.confusion_matrix(predicted=[0.2, 0.6, 1], truth=[0, 1, 1]), "Code them alike"),
        (lambda: ck.confusion_matrix(predicted=[0], truth=[0, 1]), "1 cases but truth has 2"),
        (lambda: ck.confusion_matrix(predicted=[0], truth=[1], labels=[0]), "every group"),
        (lambda: ck.error_rate([[1, 2, 3], [4, 5, 6]]), "square"),
        (lambda: ck.error_rate([[1, -2], [4, 5]]), "counts"),
        (lambda: ck.error_rate(pd.crosstab(np.array(AB), np.array(AB), margins=True)), "totals"),
        (lambda: ck.true_positive_rate([[3, 0], [1, 0]]), "undefined"),
        (lambda: ck.specificity(np.eye(3)), "two groups"),
        (lambda: ck.specificity(pd.DataFrame(np.eye(2), [1, -1], [1, -1])), "positive="),
        (lambda: ck.auc(truth=[1, 1], scores=[1, 2]), "two groups"),
        (lambda: ck.kfold_error(ck.fit_lda, X, AB, 3), "needs a seed"),
        (lambda: ck.kfold_error(ck.fit_lda, X, AB, 7, seed=1), "from 2 to 6"),
        (lambda: ck.validation_error(ck.fit_lda, X, AB, [0, 0, 1, 0, 0, 1]), "distinct positions"),
        (lambda: ck.validation_error(ck.fit_lda, X, AB, [6]), "from 0 to 5"),
        (lambda: ck.validation_error(ck.fit_lda, X, AB, []), "0 of the 6"),
        (lambda: ck.loo_error(LinearRegression().fit, X, [0, 0, 0, 1, 1, 1]), "not a regression"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
