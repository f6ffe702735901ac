"""The variants file that travels beside a released notebook, and who gets which variant."""

import hashlib
import unicodedata
from dataclasses import asdict
from typing import Any

from coursekit.problems.display import problem_text
from coursekit.problems.question import Givens, Problem, public

FORMAT = 1


def variants_file_name(assignment: str) -> str:
    return f"{assignment}.variants.json"


def normal_id(student_id: str) -> str:
    """One spelling for an id, whatever its case and spaces.

    >>> normal_id(" AB 123 ")
    'ab123'
    """
    return "".join(unicodedata.normalize("NFKC", student_id).casefold().split())


def pick_variant(assignment: str, question: str, student_id: str, pool_size: int) -> int:
    """Issued numbers rest on this rule, so it can never change."""
    digest = hashlib.sha256(f"{assignment}/{question}/{normal_id(student_id)}".encode()).digest()
    return int.from_bytes(digest[:8]) % pool_size


def released_variant(frozen: Givens, problem: Problem) -> dict[str, Any]:
    """All that a student may see of one variant."""
    forms = [{k: v for k, v in asdict(part.form).items() if v} for part in problem.parts]
    return {"text": problem_text(problem), "givens": public(frozen), "forms": forms}
