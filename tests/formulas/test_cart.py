import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from reference_values import REFERENCE
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.tree import DecisionTreeRegressor

import coursekit as ck


def reference_data(case):
    data = getattr(ck.datasets, case["data"])()
    return data[case["x"]], np.log(data.Salary) if case["data"] == "hitters" else data[case["y"]]


def carseats():
    data = ck.datasets.carseats()
    return data.drop(columns="Sales"), data.Sales


@pytest.mark.parametrize("case", REFERENCE["trees"])
def test_trees_match_rpart(case):
    X, y = reference_data(case)
    for expected in case["by_depth"]:
        tree = ck.fit_tree(X, y, expected["max_depth"])
        assert tree.leaves == expected["n_leaves"]
        fitted = expected["fitted"]
        exact = fitted if tree.classes is not None else pytest.approx(fitted, rel=1e-10)
        assert tree.predict(X).tolist() == exact
        # Below the root, two variables can cut off the same cases, and rpart may name either.
        assert tree.condition.variable == expected["split_vars_preorder"][0]
        assert tree.condition.threshold == expected["thresholds_preorder"][0]
    fitted = ck.fit_tree(X, y).predict(X)
    error = np.mean(fitted != y if case["data"] == "penguins" else (fitted - y) ** 2)
    assert error == pytest.approx(case["approximate"]["full_tree_train_error"], rel=0.02)


@pytest.mark.parametrize("case", REFERENCE["trees"])
def test_out_of_bag_errors_are_near_those_of_r(case):
    X, y = reference_data(case)
    expected, slack = case["approximate"], {"rel": 0.08, "abs": 0.01}
    bagging, forest = ck.fit_bagging(X, y, 300), ck.fit_forest(X, y, 300)
    assert forest.candidates == expected["forest_mtry"]
    assert bagging.oob_error == pytest.approx(np.mean(expected["bagging_oob_5_seeds"]), **slack)
    assert forest.oob_error == pytest.approx(np.mean(expected["forest_oob_5_seeds"]), **slack)


@pytest.mark.parametrize("splits", [1, 2])
@pytest.mark.parametrize("case", REFERENCE["boosting"])
def test_boosting_matches_r(case, splits):
    X, y = reference_data(case)
    fit = ck.fit_boosting(X, y, trees=case["B"], splits=splits, shrinkage=case["lambda"])
    assert fit.predict(X) == pytest.approx(case[f"d{splits}_fitted"], rel=1e-10)
    assert fit.training_errors[-1] == pytest.approx(case[f"d{splits}_mse"])
    assert fit.errors(X, y) == pytest.approx(fit.training_errors)


def cost(y, left):
    sides = y[left], y[~left]
    return sum(ck.rss(s) if y.dtype.kind == "f" else len(s) * ck.gini(s) for s in sides)


def tree_by_definition(X, y):
    """CART by trying every split in turn, on a dict of integer columns."""
    splits = [
        (f"{name} < {threshold:g}", x < threshold)
        for name, x in X.items()
        for threshold in (np.unique(x)[1:] + np.unique(x)[:-1]) / 2
    ]
    if len(y) <= 5 or len(set(y)) == 1 or not splits:
        return y.mean() if y.dtype.kind == "f" else ck.majority_vote(y)
    text, left = min(splits, key=lambda split: round(cost(y, split[1]), 9))
    sides = [({name: x[side] for name, x in X.items()}, y[side]) for side in (left, ~left)]
    return [text, *(tree_by_definition(*side) for side in sides)]


@pytest.mark.parametrize("labels", [[0.5, 1.5, 2.5], ["a", "b"], ["a", "b", "c"]])
@pytest.mark.parametrize("seed", range(8))
def test_ties_go_to_the_first_column_then_the_lowest_threshold(seed, labels):
    rng = np.random.default_rng(seed)
    X, y = {name: rng.integers(6, size=60) for name in "uvw"}, rng.choice(labels, 60)
    assert ck.fit_tree(X, y).to_list() == tree_by_definition(X, y)


@pytest.mark.parametrize("labels", [np.linspace(0, 9), ["a", "b"], ["a", "b", "c", "d"]])
@pytest.mark.parametrize("seed", range(8))
def test_the_best_set_of_categories_is_found_at_every_node(seed, labels):
    def check(tree, x, y):
        if tree.condition:
            sets = [s for k in range(1, len(set(x))) for s in combinations(set(x), k)]
            left = np.isin(x, tree.condition.levels)
            assert cost(y, left) == pytest.approx(min(cost(y, np.isin(x, s)) for s in sets))
            for branch, side in zip(tree.branches, (left, ~left), strict=True):
                check(branch, x[side], y[side])

    rng = np.random.default_rng(seed)
    x, y = rng.choice(list("pqrstu"), 70), rng.choice(labels, 70)
    tree = ck.fit_tree({"x": x}, y)
    assert tree.splits > 1
    check(tree, x, y)


@pytest.mark.parametrize(("n", "p"), [(300, 4), (20_000, 3), (40, 2000)])
def test_regression_agrees_with_scikit_learn(n, p):
    rng = np.random.default_rng(n)
    X = rng.integers(10**6, size=(n, p)).astype(float)  # exact in single precision
    y = np.sin(X[:, 0] / 1e5) + rng.normal(size=n)
    peer = DecisionTreeRegressor(min_samples_split=6).fit(X, y)
    np.testing.assert_allclose(ck.fit_tree(X, y).predict(X), peer.predict(X), atol=1e-10)
    peer = GradientBoostingRegressor(
        init="zero", n_estimators=5, max_depth=None, max_leaf_nodes=5, min_samples_split=6
    ).fit(X, y)
    np.testing.assert_allclose(ck.fit_boosting(X, y, 5, 4, 0.1).predict(X), peer.predict(X))


@pytest.mark.parametrize(("shift", "scale"), [(1.7e9, 1), (0, 1e-30), (0, 1e30), (1, 2.0**-52)])
def test_the_units_of_the_data_do_not_matter(shift, scale):
    rng = np.random.default_rng(0)
    X, y = rng.integers(50, size=(2, 200, 3)).astype(float)
    plain, moved = ck.fit_tree(X, y[:, 0]), ck.fit_tree(shift + scale * X, 1e9 + y[:, 0])
    assert moved.predict(shift + scale * X) - 1e9 == pytest.approx(plain.predict(X), abs=1e-5)


def test_a_fitted_tree_is_a_typed_tree():
    X, y = carseats()
    fit = ck.fit_tree(X, y)
    typed = ck.Tree.from_list(json.loads(json.dumps(fit.to_list())))
    shuffled = X.apply(lambda column: np.random.default_rng(len(column.name)).permutation(column))
    assert str(fit.condition) == "ShelveLoc = Bad, Medium"
    assert typed.predict(shuffled).tolist() == fit.predict(shuffled).tolist()
    assert sum(region.size for region in fit.regions()) == len(X)


def test_a_value_at_the_printed_threshold_goes_right():
    tree = ck.fit_tree({"x": [17.6] * 3 + [17.7] * 3}, list("aaabbb"))
    assert tree.predict({"x": [17.65]}).tolist() == ["b"]


def test_every_form_of_input_gives_the_same_predictions():
    X, y = carseats()
    for fit in (ck.fit_tree(X, y), ck.fit_forest(X, y, 5), ck.fit_boosting(X, y, 5, 3)):
        expected = fit.predict(X).tolist()
        for form in (X.iloc[:, ::-1], X.to_numpy(), X.to_numpy().tolist(), X.to_dict("list")):
            assert fit.predict(form).tolist() == expected
        for one in (X.iloc[7], dict(X.iloc[7]), X.iloc[7].tolist()):
            assert fit.predict(one).tolist() == [expected[7]]
        assert "<table" in fit._repr_html_()
    rows = X.to_numpy().tolist()
    assert ck.fit_tree(rows, y).predict(rows).tolist() == ck.fit_tree(X, y).predict(X).tolist()
    assert ck.fit_tree(X, y, 1).predict({"ShelveLoc": "Good"}) == pytest.approx(10.214)


def test_the_response_decides_the_kind_of_tree():
    x = np.arange(5)
    assert ck.fit_tree(x, [0, 1, 1, 0, 1]).value == 1
    assert ck.fit_tree(x, [0, 1, 1, 0, 1], kind="regression").value == 0.6
    assert ck.fit_tree(x, [1, 2, 3, 3, 3]).value == 2.4
    assert ck.fit_tree(x, pd.Categorical([1, 2, 3, 3, 3])).value == 3
    assert ck.fit_tree(x, [0, 1, 1, 0, 1]).probabilities([2]).tolist() == [[0.4, 0.6]]


def test_both_voting_rules_follow_from_the_trees():
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=(150, 3)), (rng.random(150) < 0.4).astype(int)
    predictions = []
    for rule in ("vote", "average"):
        fit = ck.fit_bagging(X, y, 6, rule=rule, max_depth=4)
        each = np.column_stack([tree.probabilities(X)[:, 1] for tree in fit.trees])
        predictions.append([ck.bagged_class(row, rule) for row in each])
        assert fit.predict(X).tolist() == predictions[-1]
        assert fit.errors(X, y)[-1] == np.mean(fit.predict(X) != y)
    assert predictions[0] != predictions[1]


def test_groups_are_resampled_separately():
    fit = ck.fit_bagging(np.arange(20), ["a"] * 17 + ["b"] * 3, 30, max_depth=0)
    assert {tree.probabilities([0])[0, 1] for tree in fit.trees} == {0.15}


def test_out_of_bag_error_leaves_out_cases_that_every_tree_saw():
    X, y = carseats()
    fit = ck.fit_bagging(X, y, 4)
    each = np.ma.array([tree.predict(X) for tree in fit.trees], mask=~fit.out_of_bag).mean(axis=0)
    assert len(fit.oob.cases) == each.count() < len(X)
    assert fit.oob_error == pytest.approx(((each - y.to_numpy()) ** 2).mean())
    assert fit.out_of_bag.mean() == pytest.approx(ck.oob_probability(len(X)), abs=0.03)


def test_a_forest_draws_its_candidates_evenly_at_each_split():
    X = np.random.default_rng(2).normal(size=(60, 9))
    fit = ck.fit_forest(X, X[:, 8], 900, max_depth=2)
    assert np.mean([t.condition.variable == "x9" for t in fit.trees]) == pytest.approx(
        1 / 3, abs=0.05
    )
    assert any("x9" in t.variables[1:] for t in fit.trees)


def test_the_seed_decides_the_forest():
    X, y = carseats()
    first, again, other = (ck.fit_forest(X, y, 3, seed=s).predict(X).tolist() for s in (1, 1, 2))
    assert first == again != other


SHELVES = pd.DataFrame({"shelf": list("aaabbb"), "price": range(6)})
SALES = [1, 2, 3, 7, 8, 9]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ck.fit_tree([1, np.nan, 3], [1, 2, 3]), "missing"),
        (lambda: ck.fit_tree({"x": ["a", None, "b"]}, [1, 2, 3]), "missing"),
        (lambda: ck.fit_tree([1, 2, 3], [1, np.nan, 3]), "missing"),
        (lambda: ck.fit_tree([1, 2, 3], [1, 2]), "3 cases"),
        (lambda: ck.fit_tree([[1, 2], [3]], [1, 2]), "equal length"),
        (lambda: ck.fit_tree({"x": ["1.5", "?", "2"]}, [1, 2, 3]), "numbers as text"),
        (lambda: ck.fit_tree({"id": [f"p{i}" for i in range(99)]}, range(99)), "99 levels"),
        (lambda: ck.fit_tree(range(99), [f"{i}" for i in range(99)]), "too many"),
        (lambda: ck.fit_tree(SHELVES, SALES, max_depth=-1), "max_depth"),
        (lambda: ck.fit_tree(SHELVES, SALES, kind="groups"), "kind"),
        (lambda: ck.fit_tree(SHELVES, SALES).predict(SHELVES.assign(shelf="c")), "level 'c'"),
        (lambda: ck.fit_tree(SHELVES, SALES).trace(shelf="A"), "level 'A'"),
        (lambda: ck.fit_tree(SHELVES, SALES).predict(SHELVES[["price"]]), "lacks 'shelf'"),
        (lambda: ck.fit_forest(SHELVES, SALES, candidates=3), "from 1 to 2"),
        (lambda: ck.fit_bagging(SHELVES, SALES, rule="mean"), "rule"),
        (lambda: ck.fit_bagging([1, 2], ["a", "b"]).oob_error, "out of bag"),
        (lambda: ck.fit_bagging(SHELVES, list("nnnyyy")).errors(SHELVES, SALES), "same way"),
        (lambda: ck.fit_boosting(SHELVES, SALES, shrinkage=2), "at most 1"),
        (lambda: ck.fit_boosting(SHELVES, list("nnnyyy")), "numbers"),
        (lambda: ck.bagged_class([60, 10]), "between 0 and 1"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("fit", [ck.fit_tree, ck.fit_bagging, ck.fit_forest])
@pytest.mark.parametrize("tumours", [[1, 2, 3, 4], [2, 4]])
def test_numbered_groups_are_never_taken_for_a_measurement(fit, tumours):
    data = ck.datasets.khan().query("tumor in @tumours")
    X, y = data[["g1", "g2"]], data.tumor
    for codes in (y, y.astype(float), y.tolist()):
        with pytest.raises(ValueError, match="kind='classification'"):
            fit(X, codes)
    assert fit(X, y, kind="classification").classes.tolist() == tumours
    assert fit(X, y, kind="regression").classes is None
