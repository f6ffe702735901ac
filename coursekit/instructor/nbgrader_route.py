"""Sends `nbgrader autograde` and formgrader's button through coursekit's grader.

Courses import `configure` from here in their nbgrader_config.py, so this module keeps its name.
"""

from typing import TYPE_CHECKING

from coursekit.instructor.course import find_scripts_without_activation

if TYPE_CHECKING:
    from traitlets.config import Config


def configure(config: "Config") -> None:
    find_scripts_without_activation()
    # An exporter, since a preprocessor would never see a file that nbformat cannot read.
    config.Autograde.exporter_class = "coursekit.instructor.grading.exporter.GradingExporter"
    config.ExportApp.plugin_class = "coursekit.instructor.lms.nbgrader_export.CompleteGradesOnly"
