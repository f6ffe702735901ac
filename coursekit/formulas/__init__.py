"""The mathematics, a module a topic. Nothing here prints, plots or touches a file."""

from coursekit.formulas import (
    bagging,
    binary_opls,
    boosting,
    bootstrap,
    cart,
    coefficient_tables,
    conditions,
    discriminant,
    error_rates,
    kernels,
    least_squares,
    logistic,
    margins,
    moments,
    multiclass,
    multiple_testing,
    neighbours,
    regression,
    roc,
    shrinkage,
    svm,
    trees,
    validation,
)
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

__all__: list[str] = []
__all__ += bagging.__all__
__all__ += boosting.__all__
__all__ += cart.__all__
__all__ += conditions.__all__
__all__ += trees.__all__
__all__ += coefficient_tables.__all__
__all__ += discriminant.__all__
__all__ += error_rates.__all__
__all__ += logistic.__all__
__all__ += multiple_testing.__all__
__all__ += neighbours.__all__
__all__ += roc.__all__
__all__ += validation.__all__
__all__ += binary_opls.__all__
__all__ += bootstrap.__all__
__all__ += kernels.__all__
__all__ += least_squares.__all__
__all__ += margins.__all__
__all__ += moments.__all__
__all__ += multiclass.__all__
__all__ += regression.__all__
__all__ += shrinkage.__all__
__all__ += svm.__all__
