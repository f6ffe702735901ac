"""The environment in which kernels start. Nothing private to the instructor is passed on."""

import os
import site
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

# HOME and the cache folders serve the warm-up (matplotlib's font list). `move_home` replaces them.
HOME_SETTINGS = ("XDG_CACHE_HOME", "MPLCONFIGDIR")
INHERITED = (
    *("PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "LD_LIBRARY_PATH", "HOME", *HOME_SETTINGS),
    *("SYSTEMROOT", "WINDIR", "COMSPEC", "PATHEXT", "USERPROFILE"),
)
ONE_THREAD = ("OMP", "OPENBLAS", "MKL", "NUMEXPR")
INSTALLERS = ("pip", "pip3", "conda", "mamba", "micromamba", "uv")
NOT_INSTALLED = "Packages are not installed during grading, so this command was skipped."


def clean_environment(secrets: Sequence[Path] = ()) -> dict[str, str]:
    import_path = [
        entry
        for entry in map(Path, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        if entry.is_absolute() and not any(map(entry.resolve().is_relative_to, secrets))
    ]
    return {
        **{name: os.environ[name] for name in INHERITED if name in os.environ},
        **{f"{library}_NUM_THREADS": "1" for library in ONE_THREAD},
        "VECLIB_MAXIMUM_THREADS": "1",
        "JOBLIB_MULTIPROCESSING": "0",  # the cores are busy with other submissions
        "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        "NBGRADER_EXECUTION": "autograde",
        "PYTHONPATH": os.pathsep.join(map(str, import_path)),
        "PYTHONUSERBASE": site.getuserbase(),
    }


def start_module(module: str, *arguments: str, **options: Any) -> subprocess.Popen[bytes]:
    """Run a module in a process group of its own, out of reach of the terminal's Ctrl-C."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        **{"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **options},
    )


def stand_ins(root: Path) -> Path:
    return root / "stand-ins"


def write_stand_ins(root: Path) -> None:
    """Installers that do nothing, for shell lines and for `python -m pip` alike."""
    folder = stand_ins(root)
    folder.mkdir()
    (folder / "pip.py").write_text(
        f"def main(*args):\n    print({NOT_INSTALLED!r})\n    return 0\n\n"
        "if __name__ == '__main__':\n    main()\n"
    )
    for name in INSTALLERS:
        if sys.platform == "win32":
            (folder / f"{name}.bat").write_text(f"@echo {NOT_INSTALLED}\n")
        else:
            (folder / name).write_text(f"#!/bin/sh\necho '{NOT_INSTALLED}'\n")
            (folder / name).chmod(0o755)


def use_stand_ins(root: Path) -> None:
    folder = str(stand_ins(root))
    sys.path.insert(0, folder)
    for name, first in (
        ("PATH", [folder, str(Path(sys.executable).parent)]),
        ("PYTHONPATH", [folder]),
    ):
        os.environ[name] = os.pathsep.join(filter(None, [*first, os.environ.get(name)]))


def move_home(folder: str) -> None:
    os.chdir(folder)
    for name in HOME_SETTINGS:
        os.environ.pop(name, None)
    os.environ.update(dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP"), folder))
