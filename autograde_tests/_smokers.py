"""Personal samples from the blood pressure data."""

from functools import cache

from coursekit import datasets
from coursekit.problems import Givens, Rng, Vector

from ._common import pick, some_rows

PRESSURES = ["systolic", "diastolic"]

smokers = cache(datasets.blood_pressure)


def a_sample(rng: Rng, size: int) -> Givens:
    """Some rows, and three predictors of which age is the first."""
    others = pick(rng, ["height", "weight_1982", "cholesterol", "cigarettes"], 2)
    return {"rows": some_rows(rng, len(smokers()), size), "columns": ["age", *others]}


def sample_text(rows: Vector) -> str:
    return (
        f"Take the {len(rows)} people of `ck.datasets.blood_pressure()` whose row positions, "
        "counted from 0, are in the given `rows`."
    )


def predictors_text(columns: list[str]) -> str:
    names = ", ".join(f"`{name}`" for name in columns)
    return f"The predictors are the given `columns`, unscaled and in this order: {names}."
