"""Hand some of the cases to a user's function, in the form that the user gave them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from coursekit.formulas.inputs import PANDAS, Cases, as_array


def as_table(X: Cases) -> Any:
    """Something with `take`. Data frames stay frames, and text stays text, as a tree accepts it."""
    if isinstance(X, Mapping):
        return pd.DataFrame(X)
    if isinstance(X, (*PANDAS, np.ndarray)):
        return X
    mixed = np.asarray(X, dtype=object)
    return mixed if any(isinstance(value, str) for value in mixed.flat) else as_array(X, "X")


def check_function(function: object) -> None:
    """Refuse a finished fit, or anything else that cannot be called on new cases."""
    if not callable(function):
        raise TypeError(
            "fit must be a function that fits, such as fit_lda, and not a finished fit such "
            "as fit_lda(X, groups). To set options, use "
            "functools.partial(fit_lda, dispersion='diagonal')."
        )
