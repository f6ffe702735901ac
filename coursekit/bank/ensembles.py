"""Bagging, its two voting rules, and random forests."""

from typing import Any

import numpy as np
import pandas as pd

from coursekit import formulas as f
from coursekit.bank import tree_pictures as pictures
from coursekit.bank.slips import that_show
from coursekit.bank.tree_pictures import commas, mean_worked
from coursekit.plots import plot_tree
from coursekit.problems import (
    Count,
    Example,
    Figure,
    Givens,
    Indices,
    Label,
    Number,
    Problem,
    Rng,
    Vector,
    num,
    question,
    tex,
)

TWO_RULES = (
    r"Each tree estimates $P(Y = 1 \mid x)$, and votes for 1 if its estimate is at least 0.5. "
    "The *vote* rule takes the class with more votes. The *average* rule gives 1 if the mean "
    "estimate is at least 0.5."
)


def three_trees(rng: Rng) -> Givens:
    room = dict.fromkeys(["X1", "X2"], range(2, 9))
    leaves = rng.choice(np.arange(10, 50), (3, 3), replace=False).tolist()
    return {
        "trees": [pictures.random_tree(rng, values, room) for values in leaves],
        "case": {name: rng.integers(1, 9) + 0.5 for name in room},
    }


@question("bagging-average", draw=three_trees, title="Bag three trees", topic="ensembles")
def bagging_average(trees: list[Any], case: dict[str, float]) -> Problem:
    drawn = {f"Tree {b}": f.Tree.from_list(tree) for b, tree in enumerate(trees, 1)}
    leaves = [tree.trace(case).prediction for tree in drawn.values()]

    def draw(ax: Any) -> None:
        ax.set_axis_off()
        for b, (name, tree) in enumerate(drawn.items()):
            panel = ax.inset_axes([b / len(drawn), 0, 0.94 / len(drawn), 1])
            plot_tree(tree, ax=panel).set(xlabel=name)

    alt = " ".join(f"{name}: {pictures.tree_in_words(tree)}." for name, tree in drawn.items())
    return Problem(
        f"Each regression tree was grown on its own bootstrap sample. {pictures.GO_LEFT}",
        Figure(draw, alt, (7, 2.4)),
        pd.DataFrame([case]),
        Number(
            "y_hat",
            ask="Find the bagging estimate for this case.",
            answer=np.mean(leaves),
            decimals=2,
            steps=[
                *(f"{name}: {pictures.path_in_words(tree, case)}" for name, tree in drawn.items()),
                f"Bagging averages them: ${mean_worked(leaves)}$.",
            ],
            mistakes={
                "You added the predictions. Bagging averages them.": sum(leaves),
                "That is the median. Bagging takes the mean.": np.median(leaves),
                pictures.WENT_RIGHT: np.mean(
                    [pictures.misread(tree, case, pictures.backwards) for tree in drawn.values()]
                ),
            },
        ),
        hint="Send the case down each tree by itself, and only then combine.",
    )


def samples_and_votes(rng: Rng) -> Givens:
    groups = np.repeat([1, 2, 3], rng.permutation([2, 3, 4]))
    cases = np.arange(1, len(groups) + 1)

    def within_groups() -> Vector:
        return np.array([rng.choice(cases[groups == group]) for group in groups])

    samples = [within_groups() for _ in range(rng.integers(1, 4))]
    samples += [np.unique(within_groups())]
    samples += [rng.choice(cases, len(cases)) for _ in range(5 - len(samples))]
    return {
        "groups": groups,
        "samples": [sorted(samples[i].tolist()) for i in rng.permutation(5)],
        "votes": rng.integers(1, 4, 11),
    }


@question("bagging-groups", draw=samples_and_votes, title="Bag three groups", topic="ensembles")
def bagging_groups(groups: Vector, samples: list[list[int]], votes: Vector) -> Problem:
    sizes, tally = np.bincount(groups)[1:], np.bincount(votes, minlength=4)[1:]
    counts = np.array([np.bincount(groups[np.array(s) - 1], minlength=4)[1:] for s in samples])
    numbers = pd.RangeIndex(1, len(samples) + 1, name="Sample")
    return Problem(
        "To bag a classification tree, we draw a bootstrap sample within each group. Here are the "
        "training cases, and five lists of case numbers.",
        pd.DataFrame([groups], pd.Index(["Group"], name="Case"), range(1, len(groups) + 1)),
        pd.DataFrame({"Cases": list(map(commas, samples))}, numbers),
        Indices(
            "possible",
            ask="Which samples could have been drawn in that way?",
            answer=numbers[(counts == sizes).all(axis=1)].tolist(),
            start=1,
            steps=[
                f"Counting repeats, a sample must have the groups' own sizes, {commas(sizes)}.",
                pd.DataFrame(counts, numbers, ["Group 1", "Group 2", "Group 3"]),
            ],
            mistakes={
                "The right total is not enough: each group must keep its own size.": (
                    numbers[counts.sum(axis=1) == len(groups)].tolist()
                ),
                "The bootstrap draws with replacement, so cases may repeat.": [
                    b for b, s in enumerate(samples, 1) if len(set(s)) == len(s)
                ],
            },
        ),
        Label(
            "group",
            ask=f"The bagged trees assign a new case to the groups {commas(votes)}. Classify it.",
            options=[1, 2, 3],
            answer=f.majority_vote(votes),
            steps=[f"Groups 1, 2 and 3 get {commas(tally)} votes. The most votes win."],
            mistakes={
                "Group numbers are labels. Take their mode, not their mean.": round(votes.mean())
            },
        ),
        hint="Count how many cases each sample takes from each group, repeats included.",
        fair=np.sum(tally == tally.max()) == 1,
    )


def _rules_disagree(probabilities: Vector) -> bool:
    return f.bagged_class(probabilities) != f.bagged_class(probabilities, rule="average")


def tree_probabilities(rng: Rng) -> Givens | None:
    probabilities = rng.integers(0, 11, rng.choice([5, 7, 9])) / 10
    keep = _rules_disagree(probabilities) or rng.random() < 0.15
    return {"probabilities": probabilities} if keep else None


@question("bagging-two-rules", draw=tree_probabilities, title="Vote or average?", topic="ensembles")
def bagging_two_rules(probabilities: Vector) -> Problem:
    trees, votes = len(probabilities), int(np.sum(probabilities >= 0.5))
    average = probabilities.mean()
    by_vote, by_average = f.bagged_class(probabilities), f.bagged_class(probabilities, "average")
    return Problem(
        f"{trees} bagged trees classify a case as 0 or 1. {TWO_RULES} The estimates are",
        probabilities,
        Count(
            "votes",
            ask="How many trees vote for 1?",
            answer=votes,
            steps=[f"Those of at least 0.5 are ${tex(probabilities[probabilities >= 0.5])}$."],
            mistakes=that_show(
                votes,
                {
                    "An estimate of exactly 0.5 votes for 1.": np.sum(probabilities > 0.5),
                    "Those are the votes for 0.": trees - votes,
                },
            ),
        ),
        Label(
            "by_vote",
            ask="Which class does the vote rule give?",
            options=[0, 1],
            answer=by_vote,
            follow=lambda votes: int(2 * votes >= trees),
            steps=[f"Class 1 has {votes} of the votes and class 0 has {trees - votes}."],
            mistakes={"That is the average rule's class. Count the votes.": by_average},
        ),
        Number(
            "average",
            ask="Find the mean estimate.",
            answer=average,
            steps=[f"${mean_worked(probabilities)}$."],
            mistakes={
                "That is the share of votes. Average the estimates themselves.": votes / trees,
                "That is the mean estimate for class 0.": 1 - average,
            },
        ),
        Label(
            "by_average",
            ask="Which class does the average rule give?",
            options=[0, 1],
            answer=by_average,
            follow=lambda average: int(average >= 0.5),
            steps=[f"${num(average)}$ is {'at least' if by_average else 'below'} 0.5."],
            mistakes={"That is the vote rule's class. Compare the mean with 0.5.": by_vote},
        ),
        hint="One rule rounds each estimate and then combines. The other combines and then rounds.",
        fair=abs(average - 0.5) > 0.01 and votes > 0,
    )


def a_disagreement(rng: Rng) -> Givens | None:
    probabilities = rng.integers(0, 21, 5) / 20
    known, rest = probabilities[:3], probabilities[3:]
    shared_equally = np.r_[known, rest.mean(), rest.mean()]
    if not _rules_disagree(probabilities) or _rules_disagree(shared_equally):
        return None
    return {"known": known, "average": round(probabilities.mean(), 2), "_rest": rest}


@question(
    "bagging-disagree", draw=a_disagreement, title="Make the rules disagree", topic="ensembles"
)
def bagging_disagree(known: Vector, average: float, _rest: Vector) -> Problem:
    winner = int(average < 0.5)
    has = int(np.sum((known >= 0.5) == winner))
    return Problem(
        f"Five bagged trees classify a case as 0 or 1. {TWO_RULES} Three of the estimates are",
        known,
        Example(
            "others",
            ask=f"Choose the other two so that the mean estimate is exactly {num(average)} and the "
            "two rules give different classes.",
            answer=_rest,
            requires={
                "A probability lies between 0 and 1.": lambda p: np.all((p >= 0) & (p <= 1)),
                "The five estimates do not have the mean that was asked for.": (
                    lambda p: abs(np.r_[known, p].mean() - average) < 5e-4
                ),
                "The mean is right, but the vote agrees with it. Share the total unevenly.": (
                    lambda p: f.bagged_class(np.r_[known, p]) == winner
                ),
            },
            steps=[
                rf"The two must add up to $5 \times {num(average)} - {num(known.sum())} = "
                f"{num(_rest.sum())}$.",
                f"The average rule gives {1 - winner}, so class {winner} needs three votes. It has "
                f"{has}, so share the total to put one of the two "
                f"{'at or above' if winner else 'below'} 0.5.",
            ],
        ),
        hint="The mean fixes the total of the two. A vote ignores how far an estimate is from 0.5.",
        fair=average != 0.5,
    )


def a_forest(rng: Rng) -> Givens:
    return {"p": rng.integers(10, 121), "splits": rng.integers(3, 9)}


@question("forest-candidates", draw=a_forest, title="A forest's candidates", topic="ensembles")
def forest_candidates(p: int, splits: int) -> Problem:
    m = f.forest_candidates(p)
    return Problem(
        rf"A random forest has $p = {p}$ predictors, and draws $m$ distinct candidates, where $m$ "
        r"is $\sqrt p$ rounded down. One predictor is much stronger than the rest.",
        Number(
            "absent",
            ask="Find the probability that it is not a candidate for a tree's first split.",
            answer=1 - m / p,
            steps=[
                rf"$\sqrt{{{p}}} = {num(np.sqrt(p))}$, so $m = {m}$. Every predictor is as likely "
                f"to be drawn as any other, so the chance is $1 - {m}/{p}$."
            ],
            mistakes={
                "That is the chance that it is a candidate.": m / p,
                "The candidates are distinct: they are drawn without replacement.": (1 - 1 / p)
                ** m,
            },
        ),
        Number(
            "never",
            ask=f"Find the chance that it is a candidate for none of the first {splits} splits.",
            answer=(1 - m / p) ** splits,
            follow=lambda absent: absent**splits,
            steps=[
                f"Each split draws afresh, so the chance is $(1 - {m}/{p})^{{{splits}}}$. In "
                "bagging it would be 0, which is why bagged trees look so alike."
            ],
            mistakes={
                "Candidates are drawn again at every split, not once for the tree.": 1 - m / p,
                "That is the chance that it is a candidate at least once.": 1
                - (1 - m / p) ** splits,
            },
        ),
        hint="Find $m$ first. How often does a forest draw its candidates?",
    )


def two_correlations(rng: Rng) -> Givens:
    forest = rng.integers(10, 45)
    return {
        "variance": rng.integers(4, 40),
        "trees": rng.choice([5, 10, 20, 25]),
        "bagged": (forest + rng.integers(3, 20)) / 100,
        "forest": forest / 100,
    }


@question(
    "forest-correlation", draw=two_correlations, title="Why decorrelate trees?", topic="ensembles"
)
def forest_correlation(variance: int, trees: int, bagged: float, forest: float) -> Problem:
    floor, rest = bagged * variance, (1 - bagged) * variance / trees
    crossing = (1 - forest) / (bagged - forest)
    return Problem(
        r"The mean of $B$ predictions, each with variance $\sigma^2$ and each pair with "
        r"correlation $\rho$, has variance $\rho\sigma^2 + (1 - \rho)\sigma^2/B$. At some $x$, "
        rf"every tree has $\sigma^2 = {variance}$. Bagged trees have $\rho = {bagged}$, and the "
        rf"trees of a random forest have $\rho = {forest}$.",
        Number(
            "bagged_variance",
            ask=f"Find the variance of bagging with {trees} trees.",
            answer=floor + rest,
            decimals=2,
            steps=[rf"${bagged} \times {variance} + {num(1 - bagged)} \times {variance}/{trees}$."],
            mistakes={
                "That would hold for uncorrelated trees.": variance / trees,
                "That is the limit for very many trees. Add the second term.": floor,
            },
        ),
        Count(
            "enough",
            ask="Find the fewest trees with which the forest has a smaller variance than bagging "
            "can reach with any number of trees.",
            answer=int(np.ceil(crossing)),
            steps=[
                rf"Bagging never gets below ${bagged}\sigma^2$. Cancel $\sigma^2$ and solve "
                f"${forest} + {num(1 - forest)}/B < {bagged}$: $B > {num(crossing)}$."
            ],
            mistakes={
                "Round up: with one tree fewer the forest is not there yet.": int(crossing),
                "Compare with bagging's limit for very many trees, not with the first part.": int(
                    np.ceil((1 - forest) / ((floor + rest) / variance - forest))
                ),
            },
        ),
        hint="Which term is left as $B$ grows?",
        fair=0.05 < crossing % 1 < 0.95,
    )
