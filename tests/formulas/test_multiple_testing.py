from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from reference_values import REFERENCE

import coursekit as ck


def test_prostate_matches_r():
    (r,), men = REFERENCE["multiple_testing"], ck.datasets.prostate()
    tests = ck.two_sample_t(men.drop(columns="cancer"), men.cancer)
    assert tests.df == r["df"]
    assert_allclose([tests.t, tests.pvalues], [r["t"], r["p"]], rtol=1e-8)
    for level in r["by_alpha"]:
        given = tests.pvalues, level["alpha"]
        assert len(ck.unadjusted(*given)) == level["n_unadjusted"]
        assert ck.k_hat(*given) == level["n_bh"]
        assert_allclose(ck.bh_cutoff(*given), level["bh_cutoff"])
        assert_array_equal(ck.bonferroni(*given) + 1, level["bonferroni"])
        assert_array_equal(ck.benjamini_hochberg(*given) + 1, level["bh"])


def test_the_worked_examples():
    r = REFERENCE["worked_examples"]["bh_step_up"]
    assert_array_equal(ck.benjamini_hochberg(r["p"], r["alpha"]) + 1, r["bh"])
    assert_array_equal(ck.bonferroni(r["p"], r["alpha"]) + 1, r["bonferroni"])
    r = REFERENCE["worked_examples"]["notes_cutoffs"]
    assert_allclose(ck.bonferroni_cutoff(r["m"], r["alpha"]), r["bonferroni"])
    assert_allclose(ck.bh_cutoffs(r["m"], r["alpha"])[r["k_hat"] - 1], r["bh"])


def test_bh_agrees_with_exact_arithmetic_when_pvalues_sit_on_the_line():
    rng = np.random.default_rng(0)
    for _ in range(300):
        m, alpha = int(rng.choice([1, 5, 10, 20])), Fraction(int(rng.choice([3, 5, 10, 15])), 100)
        exact = [Fraction(int(step), 200) for step in rng.integers(0, 25, m)]
        k = max((k for k, p in enumerate(sorted(exact), 1) if p <= alpha * k / m), default=0)
        given = [float(p) for p in exact], float(alpha)
        rejected = [i for i, p in enumerate(exact) if p <= alpha * k / m]
        assert ck.k_hat(*given) == k
        assert ck.benjamini_hochberg(*given).tolist() == rejected
        assert ck.bonferroni(*given).tolist() == [i for i, p in enumerate(exact) if p <= alpha / m]
        table = ck.bh_table(*given)
        assert sorted(table.position[table.rejected]) == rejected


def test_simulated_rates_match_theory():
    study = {"m": 40, "signals": 10, "effect": 3, "alpha": 0.2, "runs": 2000, "seed": 0}
    bh = ck.simulate_fdr(ck.benjamini_hochberg, **study)
    assert abs(bh.fdr - 0.2 * 30 / 40) < 3 * bh.std_error < 0.01
    assert_allclose(ck.simulate_fdr(ck.bonferroni, **study).fwer, 1 - 0.995**30, atol=0.025)


def test_discoveries_take_positions_sets_and_masks():
    assert ck.discoveries(rejected={0, 2}, nulls=[False, True, True]) == (1, 1, 0.5)
    assert ck.discoveries(rejected=[], nulls=range(5)) == (0, 0, 0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ck.k_hat([0.1, 1.2], 0.05), "position 1 holds 1.2"),
        (lambda: ck.bonferroni([-0.1], 0.05), "between 0 and 1"),
        (lambda: ck.benjamini_hochberg([0.1, None], 0.05), "missing"),
        (lambda: ck.bh_table([], 0.05), "empty"),
        (lambda: ck.k_hat([0.1], 5), "5% is 0.05"),
        (lambda: ck.two_sample_t([0.1] * 6, [0, 1] * 3), "t is undefined"),
        (lambda: ck.two_sample_t(range(6), [0, 1, 2] * 2), "two groups"),
        (lambda: ck.discoveries(rejected=[0.01], nulls=[0]), "distinct positions"),
        (lambda: ck.fdp(-1, 2), "0 or more"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
