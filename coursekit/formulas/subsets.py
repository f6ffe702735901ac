"""Hand some of the cases to a user's function, in the form that the user gave them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from coursekit.formulas.inputs import PANDAS, Cases


def as_table(X: Cases) -> Any:
    """Something with `take`. Values go unchecked, since a tree accepts columns of text."""
    if isinstance(X, Mapping):
        return pd.DataFrame(X)
    return X if isinstance(X, PANDAS) else np.asarray(X)
