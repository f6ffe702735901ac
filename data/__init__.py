"""The data files that `coursekit.datasets` loads."""
