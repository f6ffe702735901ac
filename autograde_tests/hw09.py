"""Homework 9: logistic classification, LDA, error rates and multiple testing."""

from ._hw09_discriminant import lda_by_hand, lda_function
from ._hw09_error_rates import gene_selection, penguin_errors, wrong_line
from ._hw09_logistic import banknote_validation, coefficient_table, flip_point
from ._hw09_multiple_testing import bh_by_hand, bh_example, bh_function, prostate_genes

__all__ = [
    "banknote_validation",
    "bh_by_hand",
    "bh_example",
    "bh_function",
    "coefficient_table",
    "flip_point",
    "gene_selection",
    "lda_by_hand",
    "lda_function",
    "penguin_errors",
    "prostate_genes",
    "wrong_line",
]
