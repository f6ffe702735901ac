"""The mathematics, a module a topic. Nothing here prints, plots or touches a file."""

from coursekit.formulas import bagging, boosting, cart, conditions, trees
from coursekit.formulas.bagging import *
from coursekit.formulas.boosting import *
from coursekit.formulas.cart import *
from coursekit.formulas.conditions import *
from coursekit.formulas.trees import *

__all__: list[str] = []
__all__ += bagging.__all__
__all__ += boosting.__all__
__all__ += cart.__all__
__all__ += conditions.__all__
__all__ += trees.__all__
