"""Homework 11: kernels, many classes, ROC curves, the bootstrap, trees and ensembles."""

from ._hw11_ensembles import bagging_line, forest_chances, oob_function, two_rules
from ._hw11_kernels import auc_example, kernel_esp, penguin_roc, slope_region, tumour_types
from ._hw11_tree_plots import tree_plots
from ._hw11_trees import read_a_tree, salary_models, split_function

__all__ = [
    "auc_example",
    "bagging_line",
    "forest_chances",
    "kernel_esp",
    "oob_function",
    "penguin_roc",
    "read_a_tree",
    "salary_models",
    "slope_region",
    "split_function",
    "tree_plots",
    "tumour_types",
    "two_rules",
]
