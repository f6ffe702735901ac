"""A simulated Canvas download and gradebook, made from given notebooks."""

import csv
import json
import re
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any


def write_canvas_files(
    folder: Path, name: str, notebooks: Mapping[str, Mapping[str, Any]], points: float
) -> tuple[Path, Path]:
    """`notebooks` are by the student's login. Returns the zip and the CSV."""
    download, gradebook = folder / "submissions.zip", folder / "gradebook.csv"
    rows: list[list[Any]] = [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", f"{name} (12345)"],
        ["    Points Possible", "", "", "", "", f"{points:.2f}"],
    ]
    with zipfile.ZipFile(download, "w", zipfile.ZIP_DEFLATED) as archive:
        for user, (login, notebook) in enumerate(notebooks.items(), 1001):
            student = f"Simulated, {login}"
            prefix = re.sub(r"\W", "", student.lower())
            archive.writestr(f"{prefix}_{user}_{user + 900_000}_{name}.ipynb", json.dumps(notebook))
            rows.append([student, user, f"{user:09}", login, "Simulated section", ""])
    with gradebook.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return download, gradebook
