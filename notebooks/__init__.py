"""The notebooks that `coursekit init` copies into a course."""
