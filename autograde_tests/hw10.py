"""Homework 10: multivariate regression, binary OPLS, confusion matrices and linear SVMs."""

from ._hw10_binary_opls import high_pressure, two_samples
from ._hw10_margins import hard_margin, separability
from ._hw10_regression import blood_pressure_fit, cross_products, normal_moments
from ._hw10_shrinkage import contest, ridge_function, ridge_line
from ._hw10_soft_margins import banknote_svm, expansion, four_groups, objective_function

__all__ = [
    "banknote_svm",
    "blood_pressure_fit",
    "contest",
    "cross_products",
    "expansion",
    "four_groups",
    "hard_margin",
    "high_pressure",
    "normal_moments",
    "objective_function",
    "ridge_function",
    "ridge_line",
    "separability",
    "two_samples",
]
