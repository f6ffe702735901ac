"""Values computed in R by reference/values.R. Row and column numbers in them count from 1."""

import json
from pathlib import Path

REFERENCE = json.loads((Path(__file__).parent / "reference" / "values.json").read_text("utf-8"))
