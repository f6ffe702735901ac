import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from reference_values import REFERENCE
from scipy.optimize import linprog

import coursekit as ck

NOTES = ck.datasets.banknote()
X, Y, SIX = NOTES[["Bottom", "Left"]], NOTES.Status, NOTES.drop(columns="Status")


def test_fit_and_its_error_rates_match_r():
    (r,) = REFERENCE["logistic"]
    fit = ck.fit_logistic(X, Y)
    table = ck.confusion_matrix(predicted=fit.predict(X), truth=Y)
    assert_allclose(fit.to_frame().T, [r["coef"], r["se"], r["z"], r["p"]], rtol=1e-6)
    assert_allclose(fit.deviance, r["deviance"])
    assert_allclose(fit.esp(X)[:5], r["esp_first5"])
    assert_allclose(fit.rho(X)[:5], r["rho_first5"])
    assert table.to_numpy().tolist() == r["confusion_rows_predict_cols_truth"]
    assert_allclose(ck.true_positive_rate(table), r["tpr"])
    assert_allclose(ck.false_positive_rate(table), r["fpr"])
    assert_allclose(ck.apparent_error(ck.fit_logistic, X, Y), r["aer"])
    assert_allclose(ck.loo_error(ck.fit_logistic, X, Y), r["loo_error"])
    assert_allclose(ck.auc(truth=Y, scores=fit.esp(X)), r["auc"])
    assert_allclose(ck.auc(truth=Y, scores=X.Bottom), r["auc_first_x_as_score_with_ties"])


@pytest.mark.parametrize("r", REFERENCE["worked_examples"]["point_115"])
def test_the_sheets_worked_example(r):
    esp = ck.esp(-389.806, [2.26423, 2.83356], [r["Bottom"], r["Left"]])
    assert_allclose([esp, ck.rho_hat(esp)], [r["esp"], r["rho"]])
    assert ck.logistic_class(esp) == r["group"]


@pytest.mark.parametrize("penalty", ["ridge", "lasso"])
@pytest.mark.parametrize("fits", REFERENCE["penalised_logistic"][0]["fits"])
def test_penalised_fits_match_r(fits, penalty):
    r = fits[penalty]
    fit = getattr(ck, f"fit_{penalty}_logistic")((SIX - SIX.mean()) / SIX.std(), Y, r["lambda"])
    assert_allclose([fit.intercept, *fit.slopes], [r["beta0"], *r["beta"]], rtol=1e-5)


@pytest.mark.parametrize("seed", range(12))
def test_penalised_fits_are_optimal_on_tall_wide_and_unscaled_data(seed):
    rng = np.random.default_rng(seed)
    n, p = [(120, 4), (30, 400), (60, 40)][seed % 3]
    x = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
    y = x[:, 0] + rng.normal(size=n) > 0
    x = x * 10.0 ** rng.uniform(-1, 1.5, p) + 100
    x[:, -1] = 0.1
    lam = 10.0 ** rng.uniform(-1, 1)
    ridge, lasso = ck.fit_ridge_logistic(x, y, lam), ck.fit_lasso_logistic(x, y, lam)
    for fit in ridge, lasso:
        assert abs(np.sum(y - fit.rho(x))) < 1e-5
    centred = x - x.mean(axis=0)
    assert_allclose((y - ridge.rho(x)) @ centred, 2 * lam * ridge.slopes, atol=1e-4)
    pull, kept = (y - lasso.rho(x)) @ centred, lasso.slopes != 0
    assert_allclose(pull[kept], lam * np.sign(lasso.slopes[kept]), atol=1e-4)
    assert (np.abs(pull[~kept]) <= lam + 1e-4).all()


def test_a_tiny_penalty_on_separable_data_is_still_solved():
    fit = ck.fit_ridge_logistic(SIX, Y, 1e-8)
    assert_allclose((Y - fit.rho(SIX)) @ (SIX - SIX.mean()), 2e-8 * fit.slopes, rtol=1e-3)


def test_a_fit_is_refused_exactly_when_a_linear_programme_finds_separation():
    rng, outcomes = np.random.default_rng(0), []
    for trial in range(150):
        x = rng.integers(0, 3, (14, 2)) if trial % 2 else rng.standard_cauchy((14, 2))
        y = np.append([0, 1], x[2:, 0] - np.median(x[:, 0]) + rng.normal(0, 0.5, 12) > 0)
        signed = (2 * y - 1)[:, None] * sm.add_constant(x)
        best = linprog(-signed.sum(axis=0), A_ub=-signed, b_ub=np.zeros(14), bounds=(-1, 1))
        outcomes.append(best.fun < -1e-7)
        if outcomes[-1]:
            with pytest.raises(ValueError, match="hyperplane separates"):
                ck.fit_logistic(x, y)
        else:
            assert_allclose((y - ck.fit_logistic(x, y).rho(x)) @ x, 0, atol=1e-8)
    assert 20 < sum(outcomes) < 130


def test_units_and_origin_do_not_change_the_fit():
    moved = X * [1e-6, 1e6] + [0, 1e12]
    assert_allclose(ck.fit_logistic(moved, Y).z[1:], ck.fit_logistic(X, Y).z[1:], rtol=1e-6)


def test_wald_intervals_cover():
    rng, hits = np.random.default_rng(1), []
    for _ in range(400):
        x = rng.normal(size=200)
        fit = ck.fit_logistic(x, rng.random(200) < ck.rho_hat(x - 0.5))
        hits.append(abs(fit.slopes[0] - 1) < 1.96 * fit.std_errors[1])
    assert 0.92 < np.mean(hits) < 0.98


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ck.fit_logistic(SIX, Y), "separates.*fit_ridge_logistic"),
        (lambda: ck.fit_logistic(X.assign(one=1), Y), "'one' of X is constant"),
        (lambda: ck.fit_logistic(X.assign(s=X.Left + X.Bottom), Y), "collinear"),
        (lambda: ck.fit_logistic(np.eye(4), [0, 0, 1, 1]), "too few"),
        (lambda: ck.fit_logistic([1, 2, 3], [0, 1, 2]), "two groups"),
        (lambda: ck.fit_ridge_logistic(X, Y, 0), "lam must be"),
        (lambda: ck.esp(1, [1, 2], [1, 2, 3]), "needs 2 value"),
        (lambda: ck.esp([1, 2], [1, 2], [1, 2]), "one number"),
        (lambda: ck.rho_hat(np.nan), "missing"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_esp_matches_names_and_keeps_the_shape_of_x():
    slopes = pd.Series({"Left": 1, "Bottom": 10})
    assert ck.esp(0, slopes, NOTES.iloc[0]) == 221
    assert ck.esp(0, slopes, NOTES[:1]).tolist() == [221]
    assert ck.esp(1, 2, [1, 2]).tolist() == [3, 5]


SHEET = """Binomial Regression Kernel mean function = Logistic
 Response = Status, Terms = (Bottom Left), Trials = Ones
 Coefficient Estimates

Label\tEstimate\tStd. Error\tEst/SE\tp-value
Constant\t-389.806\t104.224\t-3.740\t0.0002
Bottom\t2.26423\t0.333233\t6.795\t0.0000
Left\t2.83356\t0.795601\t3.562\t0.0004
"""
R = """Call:
glm(formula = Status ~ Bottom + Left, family = binomial, data = bank)

Deviance Residuals:
    Min       1Q   Median       3Q      Max
-2.1000  -0.2000   0.0010   0.3000   2.5000

Coefficients:
              Estimate Std. Error z value Pr(>|z|)
(Intercept) -3.898059e+02   104.2463  -3.739 0.000185 ***
Bottom         2.2642     0.3333   6.793  < 2e-16 ***
`Left`         2.8336     0.7958   3.561 0.000370 .
---
Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1

    Null deviance: 277.259  on 199  degrees of freedom
AIC: 105.17
"""
LOGIT = sm.Logit(Y, sm.add_constant(X, prepend=False)).fit(disp=0)
GLM = sm.GLM.from_formula("Status ~ Bottom + Left", NOTES, family=sm.families.Binomial()).fit()
TABLES = {
    "sheet": SHEET,
    "from a PDF": SHEET.replace("-3", "\N{MINUS SIGN}3").replace("\t", "\xa0"),
    "double spaced": SHEET.replace("\n", "\r\n\r\n"),
    "rows only": SHEET[SHEET.index("Constant") :],
    "Markdown": "\n".join(f"| {row} |" for row in SHEET.replace("\t", " | ").splitlines()),
    "R": R,
    "R Markdown": "\n".join(f"## {row}" for row in R.splitlines()),
    "Logit": LOGIT,
    "Logit summary": str(LOGIT.summary()),
    "Logit summary2": str(LOGIT.summary2()),
    "GLM": GLM,
    "GLM summary": str(GLM.summary()),
}


@pytest.mark.parametrize("layout", TABLES)
def test_every_layout_gives_the_same_table(layout):
    fit, (r,) = ck.read_coefficients(TABLES[layout]), REFERENCE["logistic"]
    assert list(fit.columns) == ["Bottom", "Left"]
    assert_allclose([fit.intercept, *fit.slopes], r["coef"], rtol=2e-5)
    assert_allclose(fit.std_errors, r["se"], rtol=2e-3)
    assert fit.predict({"Left": 131, "Bottom": 9}) == 1


def test_labels_may_hold_spaces_and_numbers():
    fit = ck.read_coefficients("Constant 1 1\nGene 12 2 1\nNumber of cases 3 1")
    assert fit.esp({"Number of cases": 10, "Gene 12": 1}) == 33


def test_an_esp_of_zero_goes_to_group_one():
    assert ck.read_coefficients("Constant -2\nx 1").predict([1, 2]).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("", "no coefficients"),
        (SHEET + SHEET, "more than one"),
        (SHEET.replace("2.83356", "2,83356"), "Cannot read the line 'Left"),
        (SHEET.replace("\t0.333233", ""), "Cannot read the line 'Bottom"),
        (SHEET.replace("\t104.224", ""), "Cannot read"),
        (R.replace("2.8336     0.7958   3.561 0.000370 .", "NA NA NA NA"), "Cannot read"),
        (SHEET.replace("Constant", "Top"), "one row for the constant"),
        (R.replace("z value", "t value"), "not logistic"),
        (R.replace("family = binomial", "family = poisson"), "not logistic"),
        (sm.OLS(Y, sm.add_constant(X)).fit(), "statsmodels logistic"),
        (sm.Probit(Y, sm.add_constant(X)).fit(disp=0), "statsmodels logistic"),
    ],
    ids=range(11),
)
def test_a_damaged_or_foreign_table_is_refused(table, message):
    with pytest.raises(ValueError, match=message):
        ck.read_coefficients(table)


def test_summaries_and_data_frames_are_read_as_they_are():
    notes = ck.datasets.banknote()
    X = notes[["Bottom", "Left"]]
    fit, result = ck.fit_logistic(X, notes.Status), sm.Logit(notes.Status, sm.add_constant(X)).fit()
    for table in (
        fit.to_frame(),
        result.summary(),
        result.summary2().tables[1],
        str(result.params),
    ):
        np.testing.assert_allclose(ck.read_coefficients(table).slopes, fit.slopes, atol=1e-4)
    assert ck.read_coefficients(fit.to_frame()).intercept == fit.intercept
