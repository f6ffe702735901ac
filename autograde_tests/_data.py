"""The data sets, read once for all the solvers. Do not edit what these return."""

from functools import cache

from coursekit import datasets
from coursekit.problems import Matrix, Vector

MEASUREMENTS = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]

banknotes = cache(datasets.banknote)
hitters = cache(datasets.hitters)
khan = cache(datasets.khan)
penguins = cache(datasets.penguins)


@cache
def prostate() -> tuple[Matrix, Vector]:
    men = datasets.prostate()
    return men.drop(columns="cancer").to_numpy(), men.cancer.to_numpy()
