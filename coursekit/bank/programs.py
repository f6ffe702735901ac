"""Questions that ask for a function."""

import inspect
from collections.abc import Callable
from typing import Any

from coursekit.problems import Givens, Rng


def a_hidden_seed(rng: Rng) -> Givens:
    """The only given of a question whose hidden inputs are all that vary."""
    return {"_seed": rng.integers(2**31)}


def listing(function: Callable[..., Any]) -> str:
    """The model answer as a step of the solution."""
    return f"```python\n{inspect.getsource(function)}```"
