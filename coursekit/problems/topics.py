"""The topics of the course, and the lesson that teaches each."""

from typing import NamedTuple


class Topic(NamedTuple):
    title: str
    lesson: str


TOPICS = {
    "logistic": Topic("Logistic classification", "01_logistic.ipynb"),
    "discriminant": Topic("Discriminant analysis", "02_discriminant.ipynb"),
    "error-rates": Topic("Error rates, cross-validation and ROC", "03_error_rates.ipynb"),
    "multiple-testing": Topic("Multiple testing", "04_multiple_testing.ipynb"),
    "regression": Topic("Multivariate regression", "05_regression.ipynb"),
    "shrinkage": Topic("Ridge, OPLS and PCR", "06_shrinkage.ipynb"),
    "binary-opls": Topic("One-component classifiers", "07_binary_opls.ipynb"),
    "svm": Topic("Margins and the SVM", "08_svm.ipynb"),
    "kernels": Topic("Kernels and many classes", "09_kernels.ipynb"),
    "trees": Topic("Trees", "10_trees.ipynb"),
    "ensembles": Topic("Bagging, forests and boosting", "11_ensembles.ipynb"),
}
