import io
import subprocess
import sys
from itertools import combinations

import matplotlib
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import coursekit as ck

NOTES, HITTERS = ck.datasets.banknote(), ck.datasets.hitters()
X, STATUS = NOTES[["Bottom", "Left"]], NOTES.Status
CAREER, PAY = HITTERS[["Years", "Hits"]], np.log(HITTERS.Salary)
TREE = ["Years < 4.5", 5.11, ["Hits < 117.5", 6.0, 6.74]]
POINTS, SIDES = [[1, 1], [0, 1], [3, 3], [4, 4]], [-1, -1, 1, 1]

PLOTS = {
    "plot_error_by_trees": lambda: ([ck.fit_forest(CAREER, PAY, 10)], {}),
    "plot_logistic_response": lambda: ([ck.fit_logistic(X, STATUS), X, STATUS], {}),
    "plot_losses": lambda: ([], {}),
    "plot_margin": lambda: ([ck.fit_svm(X, STATUS, 1), X, STATUS], {}),
    "plot_pvalues": lambda: ([[0.001, 0.03, 0.035, 0.6], 0.05], {}),
    "plot_regions": lambda: ([ck.fit_lda(X, STATUS), X, STATUS], {}),
    "plot_residuals": lambda: ([ck.Tree(*TREE), CAREER, PAY], {}),
    "plot_response": lambda: ([ck.Tree(*TREE), CAREER, PAY], {}),
    "plot_roc": lambda: ([], {"truth": STATUS, "scores": X.Bottom}),
    "plot_roc_points": lambda: ([], {"fpr": [0.2], "tpr": [0.7]}),
    "plot_svm_response": lambda: ([ck.fit_svm(X, STATUS, 1), X, STATUS], {}),
    "plot_tree": lambda: ([TREE, {"Years": 1}], {}),
    "plot_tree_regions": lambda: ([ck.Tree(*TREE), CAREER], {}),
}


@pytest.fixture
def ax():
    figure = Figure(figsize=(5.5, 3.5))
    FigureCanvasAgg(figure)
    return figure.subplots()


def drawn(ax, label):
    [line] = [line for line in ax.lines if line.get_label() == label]
    return line.get_xydata()


@pytest.mark.parametrize("name", ck.plots.__all__)
def test_every_plot_draws_on_the_given_axes_and_changes_no_setting(name, ax):
    settings = matplotlib.rcParams.copy()
    args, keywords = PLOTS[name]()
    assert getattr(ck, name)(*args, **keywords, ax=ax) is ax
    ax.figure.savefig(io.BytesIO(), format="svg")
    assert ax.get_xlabel() and (ax.get_ylabel() or name == "plot_tree")
    assert dict(dict.items(matplotlib.rcParams)) == dict(dict.items(settings))
    looks = [
        (k.get_linestyle(), k.get_marker(), k.get_fillstyle())
        for k in ax.lines
        if k.get_label()[0] != "_"
    ]
    assert len(set(looks)) == len(looks)


def test_pyplot_is_loaded_only_for_new_axes():
    script = """
import sys, coursekit as ck
plot = ck.plots.plot_tree
assert "matplotlib" not in sys.modules
import matplotlib.figure
plot(["x < 1", 2, 3], ax=matplotlib.figure.Figure().subplots())
assert "matplotlib.pyplot" not in sys.modules
matplotlib.use("agg")
assert plot(["x < 1", 2, 3]).texts
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("case", "expected"),
    [(None, set()), ({"Years": 9, "Hits": 50}, {"Years < 4.5", "Hits < 117.5", "6"})],
)
def test_only_the_path_is_lit(ax, case, expected):
    ck.plot_tree(TREE, case, ax=ax)
    boxes = {
        t.get_text(): t.get_bbox_patch().get_linewidth() for t in ax.texts if t.get_bbox_patch()
    }
    assert {text for text, width in boxes.items() if width > 1} == expected


@pytest.mark.parametrize("seed", range(5))
def test_the_labels_of_a_tree_are_legible_and_apart(ax, seed):
    data = ck.datasets.carseats().sample(60 * (seed + 1), random_state=seed)
    tree = ck.fit_tree(data.drop(columns="Sales"), data.Sales)
    ck.plot_tree(tree, ax=ax).figure.canvas.draw()
    labels = [text for text in ax.texts if text.get_bbox_patch()]
    frames = [text.get_bbox_patch().get_window_extent() for text in labels]
    assert len(labels) >= 7 and min(text.get_fontsize() for text in labels) >= 7
    assert not any(a.overlaps(b) for a, b in combinations(frames, 2))


def test_labels_with_dollar_signs_stay_text(ax):
    ck.plot_margin(None, {"$a_$": [1, 2], "b": [1, 2]}, ["_low", "$^$"], ax=ax).figure.canvas.draw()
    assert len(ax.get_legend().get_texts()) == 2


def test_a_margin_from_plain_numbers(ax):
    ck.plot_margin((-2, [0.5, 0.5]), POINTS, SIDES, ax=ax)
    assert drawn(ax, "Support vectors").tolist() == [[1, 1], [3, 3]]
    sums = [path.vertices.sum(axis=1) for lines in ax.collections for path in lines.get_paths()]
    for along, total in zip(sums, [4, 2, 6], strict=True):
        assert along == pytest.approx(total)


def test_a_margin_can_keep_its_answers(ax):
    ck.plot_margin((-2, [0.5, 0.5]), POINTS, SIDES, fences=False, support=False, ax=ax)
    assert ax.get_legend_handles_labels()[1] == ["-1", "1", "Boundary"]


@pytest.mark.parametrize("kernel", [{}, {"kernel": "radial", "gamma": 1}])
def test_the_rings_are_the_support_set(ax, kernel):
    fit = ck.fit_svm(X, STATUS, 0.5, **kernel)
    ck.plot_margin(fit, X[["Left", "Bottom"]], STATUS, ax=ax)
    assert drawn(ax, "Support vectors").tolist() == X.to_numpy()[fit.support, ::-1].tolist()


def test_each_case_lies_in_the_region_of_its_prediction(ax):
    cases = np.array([[0, 0], [1, 4], [4, 1]]).repeat(6, axis=0)
    groups = np.repeat(["a", "b", "c"], 6)
    ck.plot_regions(ck.fit_tree(cases, groups), cases, groups, ax=ax)
    areas = [area.get_paths()[0] for area in ax.collections if area.filled]
    assert [area.contains_points(cases[::6]).tolist() for area in areas] == np.eye(3).tolist()


def test_the_area_under_the_drawn_roc_curve_is_the_auc(ax):
    ck.plot_roc(truth=STATUS, scores=X.Left, label="Left", show_auc=False, ax=ax)
    fpr, tpr = drawn(ax, "Left").T
    assert np.trapezoid(tpr, fpr) == pytest.approx(ck.auc(truth=STATUS, scores=X.Left))


def test_cutoffs_count_every_test(ax):
    ck.plot_pvalues([0.6, 0.035, 0.001, 0.03], 0.05, smallest=3, ax=ax)
    assert drawn(ax, "BH cutoff")[:, 1] == pytest.approx([0.0125, 0.025, 0.0375])
    assert drawn(ax, "Bonferroni cutoff")[:, 1] == pytest.approx(0.0125)
    assert drawn(ax, "Rejected by BH")[:, 1].tolist() == [0.001, 0.03, 0.035]


def test_responses_are_matched_by_name(ax):
    Z = HITTERS[["Runs", "Walks"]]
    fit = ck.fit_mreg(CAREER, Z)
    ck.plot_residuals(fit, CAREER, Z[["Walks", "Runs"]], response="Walks", ax=ax)
    assert ax.lines[0].get_ydata() == pytest.approx(fit.residuals[:, 1])
    with pytest.raises(ValueError, match="which response"):
        ck.plot_response(fit, CAREER, Z, ax=ax)


def test_a_response_plot_survives_tied_scores(ax):
    x, y = [0] * 4 + [1] * 4 + [2] * 4, [0, 0, 0, 1, 0, 0, 1, 1, 0, 1, 1, 1]
    ck.plot_logistic_response(ck.fit_logistic(x, y), x, y, ax=ax)
    assert set(drawn(ax, "Share of ones in a slice")[:, 1]) == {0.25, 0.5, 0.75}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda ax: ck.plot_margin(None, NOTES, STATUS, ax=ax), "two predictors"),
        (lambda ax: ck.plot_margin([1, 2, 3], X, STATUS, ax=ax), "pair"),
        (lambda ax: ck.plot_regions(ck.fit_mreg(X, STATUS), X, STATUS, ax=ax), "classifier"),
        (lambda ax: ck.plot_response(ck.fit_tree(X, STATUS), X, STATUS, ax=ax), "regression"),
        (lambda ax: ck.plot_tree_regions(ck.Tree(*TREE), X, ax=ax), "Years"),
        (lambda ax: ck.plot_roc_points(fpr=[0.1, 0.5], tpr=[0.9, 0.2], ax=ax), "rise together"),
        (lambda ax: ck.plot_pvalues([0.2, 1.2], 0.05, ax=ax), "1"),
        (lambda ax: ck.plot_error_by_trees(ck.fit_forest(X, STATUS, 2), X, ax=ax), "both"),
    ],
)
def test_bad_input_is_named(ax, call, message):
    with pytest.raises(ValueError, match=message):
        call(ax)
