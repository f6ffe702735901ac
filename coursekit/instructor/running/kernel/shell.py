"""An IPython shell that behaves as Jupyter's does, and sends all it shows to `Outputs`."""

import builtins
import codecs
import getpass
import re
import shutil
import subprocess
import sys
from types import SimpleNamespace
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.formatters import DisplayFormatter
from IPython.core.inputtransformer2 import TransformerManager
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from ..environment import INSTALLERS, NOT_INSTALLED
from .errors import Described, describe, refuse_input
from .outputs import Outputs

SHELL = None if sys.platform == "win32" else shutil.which("bash")
MAYBE_MAGIC = re.compile(r"^\s*[%!,;/]|=\s*[%!]|\?", re.MULTILINE)


class Transformer(TransformerManager):
    def do_token_transforms(self, lines: list[str]) -> list[str]:
        """Tokenizing costs more than running most cells, so do it only where it can matter."""
        return super().do_token_transforms(lines) if MAYBE_MAGIC.search("".join(lines)) else lines


class Publisher(DisplayPublisher):
    shell: Any

    def publish(self, data: Any, metadata: Any = None, *args: Any, **options: Any) -> None:
        name = (options.get("transient") or {}).get("display_id")
        self.shell.outputs.display(data, metadata, name, update=options.get("update", False))

    def clear_output(self, wait: bool = False) -> None:
        self.shell.outputs.clear(wait=wait)


class Hook(DisplayHook):
    """Shows values other than a cell's last. In a test these must not pass for its score."""

    shell: Any

    @property
    def prompt_count(self) -> int:
        return self.shell.count or 0

    def __call__(self, result: Any = None) -> None:
        if result is None:
            return
        data, metadata = self.shell.display_formatter.format(result)
        if data and self.shell.testing:
            self.shell.outputs.display(data, metadata)
        elif data:
            self.shell.outputs.result(data, metadata, self.shell.count)


class Shell(InteractiveShell):
    kernel = SimpleNamespace()  # by which pandas and others tell a notebook from a terminal
    history_manager: Any
    display_formatter: Any
    outputs: Outputs
    cell_names: dict[str, str]
    count: int | None = None
    testing = False
    first_error: tuple[type[BaseException], Described] | None = None

    def init_user_ns(self) -> None:
        super().init_user_ns()
        for namespace in self.user_ns, self.user_ns_hidden:
            namespace.update(exit=sys.exit, quit=sys.exit)

    def init_virtualenv(self) -> None:
        """This interpreter is the environment."""

    def enable_gui(self, gui: str | None = None) -> None:
        """There is no screen."""

    def enable_matplotlib(self, gui: str | None = None) -> Any:
        return super().enable_matplotlib("inline")

    def move_to(self, folder: str) -> None:
        self.home_dir = self.starting_dir = folder
        self.history_manager.dir_hist[:] = [folder]

    def report(self, error: BaseException) -> None:
        described = describe(error, self.cell_names)
        self.outputs.add(described.output)
        self.first_error = self.first_error or (type(error), described)

    def showtraceback(self, exc_tuple: Any = None, *args: Any, **options: Any) -> None:
        """Magics, formatters and widgets catch errors and show them through this."""
        if error := exc_tuple[1] if isinstance(exc_tuple, tuple) else sys.exception():
            self.report(error)

    def showsyntaxerror(self, *args: Any, **options: Any) -> None:
        self.showtraceback()

    def showindentationerror(self) -> None:
        self.showtraceback()

    def system(self, cmd: str) -> None:
        """A `!` line. IPython's own needs a terminal, and sleeps while it waits."""
        decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        with subprocess.Popen(
            self.var_expand(cmd, depth=1),
            shell=True,
            executable=SHELL,
            bufsize=0,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process:
            assert process.stdout
            while chunk := process.stdout.read(65536):
                sys.stdout.write(decode(chunk))
        self.user_ns["_exit_code"] = process.returncode


def new_formatter(shell: Shell) -> DisplayFormatter:
    def as_png(figure: Any) -> Any:
        from IPython.core.pylabtools import print_figure

        return print_figure(figure, "png", base64=True)

    formatter = DisplayFormatter(parent=shell)
    formatter.formatters["image/png"].for_type_by_name("matplotlib.figure", "Figure", as_png)
    return formatter


def create_shell(folder: str) -> Shell:
    shell = Shell.instance(
        config=Config(HistoryManager={"enabled": False, "hist_file": ":memory:"}),
        ipython_dir=folder,
        displayhook_class=Hook,
        display_pub_class=Publisher,
    )
    shell.outputs = Outputs(shell.user_ns)
    shell.cell_names = {}
    shell.input_transformer_manager = Transformer()
    shell.display_formatter = new_formatter(shell)
    for kind, magics in shell.magics_manager.magics.items():
        for name in list(magics):
            shell.find_magic(name, kind)  # loads a lazy one now, or it would pass for tampering
    for installer in INSTALLERS:
        shell.register_magic_function(lambda line: print(NOT_INSTALLED), magic_name=installer)
    vars(builtins).update(get_ipython=shell.get_ipython, input=refuse_input)
    vars(getpass).update(getpass=refuse_input)
    sys.displayhook = shell.displayhook
    return shell
