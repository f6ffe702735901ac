"""A regression tree as a figure, and a prediction read from it."""

from collections.abc import Mapping
from typing import Any

from coursekit import formulas as f
from coursekit import plots
from coursekit.problems import Figure, Number

LEFT_IF_TRUE = "Go left where a condition is true, and right where it is false."


def in_words(tree: Any) -> str:
    if not isinstance(tree, list):
        return f"predict {tree}"
    condition, left, right = tree
    return f"if {condition} then ({in_words(left)}), otherwise ({in_words(right)})"


def tree_figure(tree: list[Any]) -> Figure:
    return Figure(
        lambda ax: plots.plot_tree(tree, ax=ax), alt=f"A tree: {in_words(tree)}.", size=(7, 3.5)
    )


def mirrored(tree: Any) -> Any:
    return [tree[0], mirrored(tree[2]), mirrored(tree[1])] if isinstance(tree, list) else tree


def with_equality(tree: Any) -> Any:
    """The tree as misread by someone who takes < for <= and > for >=."""
    if not isinstance(tree, list):
        return tree
    condition = tree[0].replace("<", "<=").replace(">", ">=")
    return [condition, with_equality(tree[1]), with_equality(tree[2])]


def leaf(tree: list[Any], case: Mapping[str, Any]) -> float:
    return f.Tree.from_list(tree).trace(case).prediction


def described(case: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in case.items())


def prediction_part(name: str, tree: list[Any], case: Mapping[str, Any]) -> Number:
    """The case must sit on a threshold of its path, or the draw is rejected."""
    return Number(
        name,
        ask=rf"Find $\hat Y$ for {described(case)}.",
        answer=leaf(tree, case),
        decimals=1,
        steps=[f.Tree.from_list(tree).trace(case).to_frame().rename_axis("Step")],
        mistakes={
            "A value equal to a threshold makes a strict condition false, so it goes right.": (
                leaf(with_equality(tree), case)
            ),
            "You went right where a condition was true.": leaf(mirrored(tree), case),
        },
    )
