"""What every classifier accepts and refuses, and how fits show themselves."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import coursekit as ck

BIRDS = ck.datasets.penguins()
X, SEX = BIRDS[["bill_depth_mm", "body_mass_g"]], BIRDS.sex
FITS = [
    ck.fit_logistic,
    partial(ck.fit_ridge_logistic, lam=1),
    partial(ck.fit_lasso_logistic, lam=1),
    ck.fit_lda,
    ck.fit_qda,
    partial(ck.fit_knn, k=3),
]


@pytest.mark.parametrize("fit", FITS)
def test_every_container_gives_the_same_classes(fit):
    expected = fit(X, SEX).predict(X)
    assert set(expected) == {"female", "male"}
    for table, groups in [
        (X.to_numpy().tolist(), SEX.tolist()),
        (X.to_numpy(), SEX.to_numpy(dtype=str)),
        (X.to_dict("list"), SEX.astype("category")),
        (X.convert_dtypes(), SEX.to_frame()),
    ]:
        assert_array_equal(fit(table, groups).predict(table), expected)


@pytest.mark.parametrize("fit", FITS)
def test_new_cases_are_matched_by_name(fit):
    rule, reordered = fit(X, SEX), BIRDS.iloc[:, ::-1]
    expected = rule.predict(X)
    assert_array_equal(rule.predict(reordered), expected)
    for i in range(4):
        for case in reordered.iloc[i], reordered.iloc[i].to_dict(), X.iloc[i].tolist():
            assert rule.predict(case).tolist() == [expected[i]]
    with pytest.raises(ValueError, match="lacks 'body_mass_g'"):
        rule.predict(X.rename(columns={"body_mass_g": "mass"}))


def test_numbered_columns_are_names_too():
    table = pd.DataFrame(X.to_numpy())
    rule = ck.fit_lda(table[[1, 0]], SEX)
    assert_array_equal(rule.scores(table.iloc[0]), rule.scores(table[:1]))


def test_a_fit_on_one_variable_takes_that_column_or_one_case():
    rule = ck.fit_lda(BIRDS.body_mass_g, SEX)
    assert_array_equal(rule.scores(BIRDS.body_mass_g[5:]), rule.scores(BIRDS[5:]))
    assert_array_equal(rule.scores(BIRDS.iloc[5]), rule.scores(BIRDS[5:6]))
    with pytest.raises(ValueError, match="lacks 'body_mass_g'"):
        rule.predict(BIRDS.bill_depth_mm)


@pytest.mark.parametrize("fit", FITS)
def test_a_fit_neither_changes_nor_depends_on_the_callers_array(fit):
    table = X.to_numpy(copy=True)
    rule = fit(table, SEX)
    assert_array_equal(table, X)
    expected = rule.predict(X)
    table[:] = 0
    assert_array_equal(rule.predict(X), expected)


@pytest.mark.parametrize(
    ("table", "groups", "message"),
    [
        (X.mask(X == 3800), SEX, "missing.*row 1, column 'body_mass_g'.*dropna"),
        (X.mask(X == 3800).convert_dtypes(), SEX, "missing"),
        (np.ma.masked_equal([1, 2, -9, 4], -9), [0, 0, 1, 1], "missing"),
        ([1, 2, np.inf], [0, 0, 1], "infinite"),
        ([1, 2, 3], ["a", np.nan, "b"], "missing label at position 1"),
        ([1, 2, 3], ["1", 1, 2], "mixes kinds"),
        ([[1, 2], [3]], [0, 1], "rows of equal length"),
        (X, SEX[1:], "333 cases but groups has 332"),
        (X.sample(frac=1, random_state=0), SEX, "different orders"),
        (X, ["a"] * 333, "only the label 'a'"),
        (BIRDS[["island", "year"]], SEX, "not numbers: 'island'"),
        (BIRDS[["year", "year"]], SEX, "More than one column"),
        ([], [], "must be a table"),
    ],
)
def test_bad_data_is_refused(table, groups, message):
    with pytest.raises(ValueError, match=message):
        ck.fit_lda(table, groups)


@pytest.mark.parametrize("fit", [*FITS, ck.two_sample_t])
def test_labels_are_shown_as_text(fit):
    shown = fit(X.add_prefix("<b>"), "<b>" + SEX)
    assert "<b>male" in repr(shown)
    assert "&lt;b&gt;male" in shown._repr_html_()
    assert "<b>" not in shown._repr_html_()


def test_a_wide_fit_shows_a_short_table():
    wide = np.random.default_rng(0).normal(size=(6, 5000))
    assert len(ck.fit_lda(wide, [0, 1] * 3, "diagonal")._repr_html_()) < 5000


def test_a_measurement_is_not_taken_for_groups():
    players = ck.datasets.hitters()
    with pytest.raises(ValueError, match="looks like a measurement"):
        ck.fit_knn(players[["Hits"]], np.log(players.Salary), k=3)


@pytest.mark.parametrize("call", [ck.loo_error, ck.fit_one_vs_one, ck.fit_one_vs_all])
def test_a_finished_fit_is_not_taken_for_a_fitting_function(call):
    X, groups = [1, 2, 5, 6, 7, 8], list("aaabbb")
    with pytest.raises(TypeError, match="not a finished fit"):
        call(ck.fit_lda(X, groups), X, groups)


def test_rows_that_mix_text_and_numbers_reach_a_tree_in_cross_validation():
    rows = [[i, "ab"[i % 2]] for i in range(12)]
    assert ck.loo_error(ck.fit_tree, rows, ["even", "odd"] * 6) == 0


def test_a_rule_on_some_variables_picks_them_out_of_the_whole_table():
    notes = ck.datasets.banknote()
    some = notes[["Left", "Bottom"]].to_numpy()
    by_name = ck.fit_lda(notes[["Left", "Bottom"]], notes.Status).scores(notes)
    np.testing.assert_allclose(by_name, ck.fit_lda(some, notes.Status).scores(some))
