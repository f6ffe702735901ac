"""Plots. Each takes an optional `ax` and returns it."""

__all__: list[str] = []
