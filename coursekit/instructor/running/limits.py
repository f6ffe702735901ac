"""What one submission may use. The defaults are far above honest work."""

from typing import Annotated

import msgspec

Seconds = Annotated[float, msgspec.Meta(gt=0)]
Amount = Annotated[int, msgspec.Meta(gt=0)]


class Limits(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    cell_seconds: Seconds = 30
    memory_mb: Amount = 2048  # of all its processes, on top of the preloaded libraries
    processes: Amount = 256  # threads count too
    output_kb: Amount = 4096  # of one cell; a notebook keeps eight times as much
    disk_mb: Amount = 512

    def __post_init__(self) -> None:
        for name, value in msgspec.structs.asdict(self).items():
            if not 0 < value < float("inf"):
                raise ValueError(f"The limit {name} must be a positive number, not {value}.")
