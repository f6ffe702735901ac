"""The error that the command line prints as one line."""


class CourseError(Exception):
    """Something the instructor can put right. The message says what, and how."""
