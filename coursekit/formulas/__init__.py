"""The mathematics, a module a topic. Nothing here prints, plots or touches a file."""

__all__: list[str] = []
