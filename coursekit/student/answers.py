"""Taking a student's answers out of their notebook's variables."""

from collections.abc import Mapping
from typing import Any

from coursekit.problems.functions import run_function
from coursekit.problems.plain import Plain, to_plain


def collect(namespace: Mapping[str, Any], requests: Mapping[str, Any]) -> dict[str, Plain]:
    """Each requested variable as plain data. The grader calls this in the student's process.

    A request is None for a value, and the `cases` and `allowed` names for a function.
    """
    return {
        name: run_function(namespace.get(name), **call) if call else to_plain(namespace.get(name))
        for name, call in requests.items()
    }
