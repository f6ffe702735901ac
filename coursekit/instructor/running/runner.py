"""Hands out sessions, to any number of threads."""

import tempfile
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self

from .environment import clean_environment, write_stand_ins
from .launchers import Forker, Launcher, Spawner
from .limits import Limits
from .protocol import Setup
from .session import Session, own_faults


class Runner:
    """Entering returns at once; kernels warm up while the caller does other work.

    `imports` are modules to load ahead and `datasets` are loaders of `coursekit.datasets` to
    call ahead; those that fail are skipped. Confined code can read nothing under `secrets`,
    except a Python environment that lies there.
    """

    def __init__(
        self,
        *,
        limits: Limits,
        confined: bool,
        imports: Sequence[str] = (),
        datasets: Sequence[str] = (),
        secrets: Sequence[Path] = (),
    ) -> None:
        self._limits = limits
        self._launcher_type = Forker if confined else Spawner
        self._imports = list(imports)
        self._datasets = list(datasets)
        self._secrets = [secret.resolve() for secret in secrets]

    def __enter__(self) -> Self:
        with own_faults():
            self._root = Path(tempfile.mkdtemp(prefix="coursekit-")).resolve()
            write_stand_ins(self._root)
            secrets = list(map(str, self._secrets))
            setup = Setup(self._limits, self._imports, self._datasets, secrets, str(self._root))
            self._launcher: Launcher = self._launcher_type(setup, clean_environment(self._secrets))
        return self

    def __exit__(self, *exception: object) -> None:
        self._launcher.close()

    @contextmanager
    def session(self, files: Mapping[str, Path]) -> Iterator[Session]:
        """A kernel in a new scratch folder, which holds a copy of each file under its name."""
        folder = self._root / uuid.uuid4().hex
        with closing(Session(self._launcher, self._limits, folder, dict(files))) as session:
            yield session
