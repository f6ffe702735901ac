"""Graded-only questions and hidden inputs, a module an assignment. Never given to students."""
