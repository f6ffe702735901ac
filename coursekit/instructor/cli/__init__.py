"""The `coursekit` command. Each command imports what it needs when it runs, so help is instant."""

from coursekit.instructor.cli import authoring, grading, lms, pages, rehearsal
from coursekit.instructor.cli.base import main

__all__ = ["authoring", "grading", "lms", "main", "pages", "rehearsal"]
