"""What notebooks call."""

__all__: list[str] = []
