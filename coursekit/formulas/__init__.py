"""The mathematics, a module a topic. Nothing here prints, plots or touches a file."""

import inspect

from coursekit.formulas.bagging import *
from coursekit.formulas.binary_opls import *
from coursekit.formulas.boosting import *
from coursekit.formulas.bootstrap import *
from coursekit.formulas.cart import *
from coursekit.formulas.coefficient_tables import *
from coursekit.formulas.conditions import *
from coursekit.formulas.discriminant import *
from coursekit.formulas.error_rates import *
from coursekit.formulas.kernels import *
from coursekit.formulas.least_squares import *
from coursekit.formulas.logistic import *
from coursekit.formulas.margins import *
from coursekit.formulas.moments import *
from coursekit.formulas.multiclass import *
from coursekit.formulas.multiple_testing import *
from coursekit.formulas.neighbours import *
from coursekit.formulas.regression import *
from coursekit.formulas.roc import *
from coursekit.formulas.shrinkage import *
from coursekit.formulas.svm import *
from coursekit.formulas.trees import *
from coursekit.formulas.validation import *


def __getattr__(name: str) -> list[str]:
    """Supplies `__all__`. Assigning a computed list would hide the names from type checkers."""
    if name != "__all__":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return [key for key, item in globals().items() if key[0] != "_" and not inspect.ismodule(item)]
