"""Givens as JSON and back, so that issued numbers outlive the library versions that drew them."""

from typing import Any

import numpy as np
import pandas as pd


def freeze(value: Any) -> Any:
    """The value as JSON data. Arrays, Series and DataFrames keep their type; tuples do not."""
    match value:
        case pd.DataFrame():
            return {
                "$frame": [freeze(column.tolist()) for _, column in value.items()],
                "index": _freeze_index(value.index),
                "columns": _freeze_index(value.columns),
            }
        case pd.Series():
            return {"$series": freeze(value.tolist()), "index": _freeze_index(value.index)}
        case np.ndarray():
            return {"$array": freeze(value.tolist())}
        case np.generic():
            return freeze(value.item())
        case list() | tuple():
            return [freeze(item) for item in value]
        case dict():
            # Pairs, because JSON would turn a key such as 1 into "1".
            return {"$dict": [[freeze(key), freeze(item)] for key, item in value.items()]}
        case float() if not np.isfinite(value):
            return {"$float": str(value)}
        case None | str() | int() | float():
            return value
    raise TypeError(
        f"A given cannot be a {type(value).__name__}: "
        "use numbers, text, lists, dicts, arrays, Series or DataFrames."
    )


def thaw(data: Any) -> Any:
    """A new copy of the value that `freeze` was given."""
    match data:
        case list():
            return [thaw(item) for item in data]
        case {"$frame": columns}:
            frame = pd.DataFrame(dict(enumerate(thaw(columns))), index=_thaw_index(data["index"]))
            return frame.set_axis(_thaw_index(data["columns"]), axis="columns")
        case {"$series": values}:
            return pd.Series(thaw(values), index=_thaw_index(data["index"]))
        case {"$array": values}:
            return np.array(thaw(values))
        case {"$dict": pairs}:
            return dict(thaw(pairs))
        case {"$float": text}:
            return float(text)
    return data


def _freeze_index(index: pd.Index) -> dict[str, Any]:
    return {"labels": freeze(index.tolist()), "name": index.name}


def _thaw_index(data: dict[str, Any]) -> pd.Index:
    return pd.Index(data["labels"], name=data["name"])
