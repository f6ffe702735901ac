"""The course's data sets. Each call returns a data frame of your own, free to edit.

Their sources and terms are in the README beside the files.
"""

from functools import cache

import pandas as pd

from coursekit.shipped import shipped

__all__ = ["banknote", "blood_pressure", "carseats", "hitters", "khan", "penguins", "prostate"]


def banknote() -> pd.DataFrame:
    """Six measurements (mm) of 200 Swiss banknotes. `Status` is 1 for counterfeit, 0 for genuine.

    >>> banknote().shape
    (200, 7)
    """
    return _load("banknote.csv")


def prostate() -> pd.DataFrame:
    """Genes `g1` to `g6033` in 102 men. `cancer` is 0 for 50 controls and 1 for 52 patients."""
    return _load("prostate.csv.gz")


def blood_pressure() -> pd.DataFrame:
    """`systolic` and `diastolic` pressure (mmHg) of 1,517 US smokers, with eight predictors."""
    return _load("blood_pressure.csv")


def khan() -> pd.DataFrame:
    """Genes `g1` to `g2308` in 83 tumours. `tumor` is 1 to 4; `split` is "train" or "test"."""
    return _load("khan.csv.gz")


def hitters() -> pd.DataFrame:
    """Records of 263 baseball players, with `Salary` in thousands of dollars. Model its log."""
    return _load("hitters.csv")


def carseats() -> pd.DataFrame:
    """Simulated `Sales` of child car seats at 400 stores, with ten predictors."""
    return _load("carseats.csv")


def penguins() -> pd.DataFrame:
    """Bill, flipper and body measurements of 333 penguins of three `species`."""
    return _load("penguins.csv")


def _load(filename: str) -> pd.DataFrame:
    return _parsed(filename).copy()


@cache
def _parsed(filename: str) -> pd.DataFrame:
    # Copying joins thousands of one-column blocks, which makes every later copy quick.
    return pd.read_csv(shipped("data") / filename).copy()
