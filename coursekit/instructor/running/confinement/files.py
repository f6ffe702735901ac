"""What a confined kernel may read: the system's programs and the Python environment."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import py_landlock as landlock
from py_landlock import AccessFs
from py_landlock.abi import ABIVersion, get_supported_fs

from coursekit.shipped import shipped

from ..environment import stand_ins
from ..kernel import SOLUTIONS, prefixes

ABI = ABIVersion(3)  # Linux 6.2, the first that can refuse to truncate a file
EVERYTHING = get_supported_fs(ABI)
READ_FILE = AccessFs.READ_FILE | AccessFs.EXECUTE
READ_FOLDER = READ_FILE | AccessFs.READ_DIR
OWN_FOLDER = EVERYTHING & ~(AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK)

SYSTEM = """
    /bin /sbin /lib /lib64 /usr /nix/store ~/.fonts ~/.local/share/fonts
    /etc/alternatives /etc/fonts /etc/group /etc/ld.so.cache /etc/localtime /etc/matplotlibrc
    /etc/mime.types /etc/nsswitch.conf /etc/os-release /etc/passwd /etc/ssl/certs /etc/timezone
    /dev/random /dev/urandom /dev/zero
    /proc/cpuinfo /proc/meminfo /proc/stat /sys/devices/system/cpu
"""
# Not a whole prefix: conda keeps other environments and unpacked packages in its own.
IN_A_PREFIX = ("bin", "fonts", "include", "lib", "lib64", "share", "pyvenv.cfg")

Rule = tuple[str, AccessFs]


def reading_rules(secrets: Sequence[Path], root: Path) -> list[Rule]:
    """Where a readable folder and a hidden one are nested, the inner one decides."""
    (package,) = _folders_of("coursekit")
    importable = {package, shipped("data").resolve(), *(Path(p).resolve() for p in sys.path)}
    readable = {
        *importable,
        stand_ins(root),
        *(Path(name).expanduser() for name in SYSTEM.split()),
        *(prefix / part for prefix in prefixes() for part in IN_A_PREFIX),
        *map(Path, filter(os.path.isabs, os.environ.get("LD_LIBRARY_PATH", "").split(":"))),
    }
    hidden = {*secrets, root, *_solution_folders(package)}

    def around_hidden(path: Path) -> Iterator[Rule]:
        if path in hidden or not os.access(path, os.F_OK):
            return
        if not path.is_dir():
            yield str(path), READ_FILE
        elif not any(path in secret.parents for secret in hidden):
            yield str(path), READ_FOLDER
        else:
            # Landlock cannot take back what a folder grants, so grant its entries one by one.
            if path in importable:
                yield str(path), AccessFs.READ_DIR
            for entry in path.iterdir():
                if not entry.is_symlink():
                    yield from around_hidden(entry)

    return sorted({rule for path in readable for rule in around_hidden(path.resolve())})


def restrict_files(rules: Sequence[Rule], folder: str) -> None:
    if (found := landlock.get_abi_version()) < ABI:
        raise OSError(f"Landlock is at version {found}; version {ABI} (Linux 6.2) is needed.")
    ruleset = landlock.create_ruleset(landlock.RulesetAttr(handled_access_fs=EVERYTHING))
    own = [
        (folder, OWN_FOLDER),
        ("/proc/self", READ_FOLDER),
        (os.devnull, AccessFs.READ_FILE | AccessFs.WRITE_FILE),
    ]
    for path, access in (*rules, *own):
        with suppress(FileNotFoundError):  # removed since the rules were drawn up
            descriptor = os.open(path, os.O_PATH)
            rule = landlock.PathBeneathAttr(allowed_access=access, parent_fd=descriptor)
            landlock.add_rule(ruleset, rule)
            os.close(descriptor)
    landlock.restrict_self(ruleset, None)
    os.close(ruleset)


def _folders_of(package: str) -> list[Path]:
    spec = find_spec(package)
    return [Path(folder).resolve() for folder in (spec and spec.submodule_search_locations) or ()]


def _solution_folders(package: Path) -> Iterator[Path]:
    if (package.parent / "pyproject.toml").exists():
        yield package.parent  # a checkout: its history, tests and builds hold solutions too
    for name in SOLUTIONS:
        yield from _folders_of(name)
        for prefix in (*prefixes(), Path("/usr"), Path("/usr/local")):
            copies = prefix.glob(f"lib*/python*/*-packages/{name.replace('.', '/')}")
            yield from map(Path.resolve, copies)
