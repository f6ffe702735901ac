"""Running a function that a student wrote, and comparing what it returns."""

import builtins
import io
import math
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from types import FrameType
from typing import Any

from coursekit import formulas
from coursekit.problems.forms import Form, Unusable
from coursekit.problems.givens import thaw
from coursekit.problems.plain import Plain, bare, describe, to_plain

_LIBRARY = formulas.__name__


def run_function(function: Any, cases: Sequence[Any], allowed: Sequence[str] | None) -> Plain:
    """Call the function on each frozen tuple of arguments.

    It may call only the `allowed` names of the library, or all of them when that is None.
    """
    if not callable(function):
        return to_plain(function)
    returned: list[Plain] = []
    # A stream of our own, since nbgrader scores any output on stderr as a failure.
    with redirect_stdout(_Discard()), redirect_stderr(_Discard()), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for case in cases:
            arguments = thaw(case)
            try:
                with _library_calls(allowed) as used:
                    result = function(*arguments)
            except NotImplementedError:
                return None
            except (Exception, SystemExit) as error:
                return {"raised": type(error).__name__, "case": len(returned)}
            if used:
                return {"used": used[0]}
            returned.append(to_plain(result))
    return {"returned": returned} if any(item is not None for item in returned) else None


def read_outputs(form: Form, plain: Plain) -> list[Plain]:
    """What the function returned, the public examples first; or raise `Unusable`.

    Nothing that the function chose is echoed for a hidden case, since it could spell the input.
    """
    match plain:
        case {"used": name}:
            called = f"ck.{name}" if name in formulas.__all__ else "the coursekit library"
            raise Unusable(f"It calls {called}. Write this one yourself, with NumPy.")
        case {"raised": str(name), "case": int(case)}:
            error = name if hasattr(builtins, name) else "an error"
            where = f"example {case + 1}" if case < len(form.examples) else "a hidden input"
            raise Unusable(f"It raised {error} on {where}.")
        case {"stopped": "timeout"}:
            raise Unusable("It did not finish within the time limit. Look for an endless loop.")
        case {"stopped": _}:
            raise Unusable("It crashed Python, or ran out of memory.")
        case {"returned": list(outputs)} if len(outputs) >= len(form.examples):
            return outputs
    raise Unusable(f"This is not a function. Define it with def {form.name}(...).")


def failed_example(form: Form, outputs: list[Plain]) -> str:
    """A message about the first public example that came out wrong, or an empty string."""
    for number, (example, output) in enumerate(zip(form.examples, outputs, strict=False), 1):
        if not same_output(output, example["returns"], form.unordered):
            return (
                f"On example {number} it returned {describe(output)}, "
                f"not {describe(example['returns'])}."
            )
    return ""


def same_output(given: Plain, expected: Plain, unordered: bool) -> bool:
    given, expected = bare(given), bare(expected)
    if unordered:
        given, expected = _sorted(given), _sorted(expected)
    match expected:
        case list():
            return (
                isinstance(given, list)
                and len(given) == len(expected)
                and all(same_output(a, b, False) for a, b in zip(given, expected, strict=True))
            )
        case bool():
            return isinstance(given, int | float) and given == expected
        case int() | float():
            is_number = type(given) in (int, float) and abs(given) < 1e300
            return is_number and math.isclose(given, expected, rel_tol=1e-6, abs_tol=1e-9)
        case str():
            return isinstance(given, str) and given.casefold() == expected.casefold()
    return False


def _sorted(plain: Plain) -> Plain:
    match plain:
        case list(items) | {"set": list(items)}:
            return sorted(items, key=lambda x: (x, "") if type(x) in (int, float) else (0, str(x)))
    return plain


class _Discard(io.StringIO):
    def write(self, text: str) -> int:
        return len(text)


@contextmanager
def _library_calls(allowed: Sequence[str] | None) -> Iterator[list[str]]:
    """Record calls into the formulas, under whatever name they were imported."""
    used: list[str] = []

    def in_library(frame: FrameType | None) -> bool:
        return frame is not None and str(frame.f_globals.get("__name__")).startswith(_LIBRARY)

    def watch(frame: FrameType, _event: str, _argument: Any) -> None:
        if allowed is None or not in_library(frame):
            return
        name = frame.f_code.co_qualname
        # An allowed function may return a fit, whose methods are then allowed too.
        if name in allowed or (allowed and name not in formulas.__all__):
            return
        caller = frame.f_back
        while caller is not None and not in_library(caller):
            caller = caller.f_back
        if caller is None:
            used.append(name)

    previous = sys.gettrace()
    sys.settrace(watch)
    try:
        yield used
    finally:
        sys.settrace(previous)
