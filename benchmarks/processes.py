"""Time a whole command, as someone at a terminal would meet it."""

import compileall
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import psutil

import coursekit

SCRIPTS = Path(sys.executable).parent


class Cost(NamedTuple):
    seconds: float
    # The most that the command's own process held, without the processes that it started.
    megabytes: float


def compile_bytecode() -> None:
    """pip has compiled the libraries, but not an editable checkout."""
    compileall.compile_dir(Path(coursekit.__file__).parent, quiet=1)


def timed(program: str, *arguments: object, cwd: Path) -> Cost:
    environment = {**os.environ, "PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [str(SCRIPTS / program), *map(str, arguments)]
    peak = 0
    with TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = psutil.Popen(command, cwd=cwd, env=environment, stdout=output, stderr=output)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
        seconds = time.perf_counter() - start
        if process.returncode:
            output.seek(0)
            raise subprocess.SubprocessError(f"{command} failed:\n{output.read()[-3000:]}")
    return Cost(seconds, peak / 1e6)


def best_of(rounds: int, program: str, *arguments: object, cwd: Path) -> float:
    return min(timed(program, *arguments, cwd=cwd).seconds for _ in range(rounds))
