"""Random trees for questions, their pictures and words, and how students misread them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from coursekit.formulas import Condition, Tree
from coursekit.plots import plot_tree
from coursekit.problems import Figure, Rng, num

Case: TypeAlias = Mapping[str, Any]
Reading: TypeAlias = Callable[[Condition, Any], bool]  # whether a student goes left

GO_LEFT = "Go left when a condition is true and right when it is false."
WENT_RIGHT = "You went right when a condition was true. True goes left."


def random_tree(
    rng: Rng, leaves: Sequence[Any], room: Mapping[str, Sequence[Any]], signs: str = "<>"
) -> Any:
    """Nested lists with these leaves, each of which some case reaches.

    `room` holds each variable's possible thresholds, in order, or its categories.
    """
    if len(leaves) == 1:
        return leaves[0]
    splittable = [name for name, values in room.items() if _can_split(values)]
    name = splittable[rng.integers(len(splittable))]
    values = list(room[name])
    if _are_levels(values):
        listed = sorted(rng.choice(values, min(2, len(values) - 1), replace=False).tolist())
        sides = [listed, [level for level in values if level not in listed]]
        sign, shown = rng.choice(["=", "!="]), ", ".join(listed)
    else:
        cut = int(rng.integers(len(values) // 4, len(values) - len(values) // 4))
        sides = [values[:cut], values[cut + 1 :]]
        sign, shown = rng.choice(list(signs)), values[cut]
    if sign in (">", "!="):
        sides.reverse()
    on_left = (len(leaves) + int(rng.integers(2))) // 2
    left, right = (
        random_tree(rng, share, {**room, name: side}, signs)
        for share, side in zip((leaves[:on_left], leaves[on_left:]), sides, strict=True)
    )
    return [f"{name} {sign} {shown}", left, right]


def _are_levels(values: Sequence[Any]) -> bool:
    return any(isinstance(value, str) for value in values)


def _can_split(values: Sequence[Any]) -> bool:
    return len(values) >= (2 if _are_levels(values) else 1)


def tree_in_words(tree: Tree) -> str:
    if tree.condition is None:
        return f"leaf {tree.value}"
    left, right = map(tree_in_words, tree.branches)
    return f"({condition_text(tree.condition)}? Left: {left}. Right: {right})"


def condition_text(condition: Condition) -> str:
    return str(condition).replace("!=", "≠").replace("<=", "≤").replace(">=", "≥")


def tree_figure(tree: Tree, case: Case | None = None) -> Figure:
    """The tree, with the path of `case` lit if one is given."""
    alt = f"A tree: {tree_in_words(tree)}." if case is None else "The tree with that path lit."
    size = (min(6.4, 2.2 + 0.7 * tree.leaves), 1.1 + 0.65 * tree.depth)
    return Figure(lambda ax: plot_tree(tree, case, ax=ax), alt, size)


def path_in_words(tree: Tree, case: Case) -> str:
    path = tree.trace(case)
    turns = (
        f"`{condition_text(condition)}` is {str(true).lower()} "
        f"for {case[condition.variable]}, so go {turn}"
        for (condition, true), turn in zip(path.steps, path.turns, strict=True)
    )
    return f"{'; '.join(turns)}. The leaf is {path.prediction}."


def commas(values: Any) -> str:
    return ", ".join(map(str, values))


def mean_worked(values: Any) -> str:
    total = " + ".join(map(num, values))
    return total if len(values) == 1 else f"({total})/{len(values)}"


def misread(tree: Tree, case: Case, goes_left: Reading) -> Any:
    """The leaf reached by a student who reads conditions in this way."""
    while (condition := tree.condition) is not None:
        tree = tree.branches[0 if goes_left(condition, case[condition.variable]) else 1]
    return tree.value


def backwards(condition: Condition, value: Any) -> bool:
    return not condition.holds(value)


def equal_as_true(condition: Condition, value: Any) -> bool:
    return condition.holds(value) or value == condition.threshold


def smaller_goes_left(condition: Condition, value: Any) -> bool:
    return condition.holds(value) if condition.levels else value < condition.threshold


def listed_goes_left(condition: Condition, value: Any) -> bool:
    return value in condition.levels if condition.levels else condition.holds(value)
