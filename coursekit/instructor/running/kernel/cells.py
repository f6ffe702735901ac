"""Runs one cell or call, and says how it went.

IPython's `run_cell` is not used: whether a cell ran and failed would then depend on hooks that
any earlier cell can set.
"""

import __future__

import ast
import builtins
import json
import linecache
import signal
import sys
from ast import Expr, Expression, Interactive, Module
from collections.abc import Callable
from importlib import import_module
from inspect import CO_COROUTINE
from types import CodeType
from typing import Any, Literal

from IPython.core.async_helpers import get_asyncio_loop
from IPython.core.interactiveshell import ExecutionInfo, ExecutionResult

from ..limits import Limits
from ..protocol import Reply, Request, encodable
from .outputs import TEST_CELL
from .shell import Shell
from .tampering import Guard

# A private copy, so that no cell can replace `compile` or `eval` for this module.
globals()["__builtins__"] = dict(vars(builtins))

MOST_VALUE = 10_000  # characters
LAZY_ANNOTATIONS = __future__.annotations.compiler_flag
INTERRUPTS = [getattr(signal, name) for name in ("SIGINT", "SIGBREAK") if hasattr(signal, name)]


class Cells:
    def __init__(self, shell: Shell, limits: Limits) -> None:
        self.shell = shell
        self._limits = limits
        self._outputs, self._namespace, self._report = shell.outputs, shell.user_ns, shell.report
        with self._outputs.as_standard_streams():
            self._guard = Guard(shell)
        self._running = self._interrupted = False

    def execute(self, request: Request, progress: Callable[[], None]) -> Reply:
        shell = self.shell
        shell.count, shell.testing, shell.first_error = request.count, request.test, None
        self._outputs.begin(request.room)
        self._interrupted = False
        for interrupt in INTERRUPTS:
            signal.signal(interrupt, self._interrupt)
        value = None
        guard = self._guard
        with guard.instructors_cell(request.source) if request.test else guard.students_cell():
            if request.function:
                value = self._attempt(self._call, request)
            else:
                run = self._run_test if request.test else self._run_students
                value = self._attempt(run, request, progress)
            self._attempt(_show_figures)
        return self._reply(request, value)

    def _reply(self, request: Request, value: str | None) -> Reply:
        failure: Literal["error", "memory", "exit"] | None = None
        error, message = None, ""
        if self.shell.first_error:
            kind, (error, message) = self.shell.first_error
            failure, value = "memory" if issubclass(kind, MemoryError) else "error", None
            if issubclass(kind, SystemExit):
                failure, message = "exit", "The cell called exit(), so the rest of it did not run."
        outputs = self._outputs.finish(error)
        return Reply(request.token, outputs, failure, message, value, self._outputs.complained)

    def _attempt(self, action: Callable[..., str | None], *arguments: Any) -> str | None:
        try:
            try:
                self._running = True
                return action(*arguments)
            finally:
                self._running = False
        except BaseException as error:
            self._report(error)
            return None

    def _interrupt(self, number: int, frame: object) -> None:
        if self._running:
            self._interrupted = True
            raise KeyboardInterrupt

    def _call(self, request: Request) -> str:
        module, _, name = (request.function or "").partition(":")
        function = getattr(import_module(module), name)
        returned = json.dumps(function(self._namespace, json.loads(request.argument)))
        if len(returned) > self._limits.output_kb * 1024:
            raise ValueError(f"The answer is larger than the limit of {self._limits.output_kb} kB.")
        return returned

    def _run_test(self, request: Request, progress: Callable[[], None]) -> str | None:
        """Hidden source enters neither the history nor the line cache, where others read."""
        shell, shown = self.shell, request.source if request.public else ""
        source = shell.input_transformer_manager.transform_cell(request.source)
        filename = self._outputs.filename = f"{TEST_CELL} {request.count}>"
        if request.count:  # A test may look at the cell before it, as In[-2] or _i.
            shell.history_manager.store_inputs(request.count, shown)
        if shown:
            linecache.cache[filename] = len(source), None, source.splitlines(True), filename

        def compiled(node: Any, mode: str) -> CodeType:
            flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT | shell.compile.flags & LAZY_ANNOTATIONS
            code = compile(node, filename, mode, flags, dont_inherit=True)
            shell.compile.flags |= code.co_flags & LAZY_ANNOTATIONS
            return code

        tree: Any = compile(source, filename, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
        return self._show(self._run(tree, source, compiled, request, progress), request)

    def _run_students(self, request: Request, progress: Callable[[], None]) -> str | None:
        shell, count = self.shell, request.count or 0
        info = ExecutionInfo(request.source, True, False, True, None)
        outcome = ExecutionResult(info)
        shell.execution_count = count + 1
        shell.events.trigger("pre_execute")
        shell.events.trigger("pre_run_cell", info)
        try:
            source = shell.transform_cell(request.source)
            shell.history_manager.store_inputs(count, source, request.source)
            filename = shell.compile.cache(source, count, raw_code=request.source)
            shell.cell_names[filename] = f"In[{count}]"
            self._outputs.filename = filename

            def compiled(node: Any, mode: str) -> CodeType:
                with shell.compile.extra_flags(ast.PyCF_ALLOW_TOP_LEVEL_AWAIT):
                    return shell.compile(node, filename, mode)

            tree = shell.transform_ast(shell.compile.ast_parse(source, filename))
            outcome.result = self._run(tree, source, compiled, request, progress)
            if outcome.result is not None:
                shell.displayhook.update_user_ns(outcome.result)
            return self._show(outcome.result, request)
        finally:
            shell.events.trigger("post_execute")
            shell.events.trigger("post_run_cell", outcome)

    def _run(
        self,
        tree: Module,
        source: str,
        compiled: Callable[[Any, str], CodeType],
        request: Request,
        progress: Callable[[], None],
    ) -> Any:
        """Run the statements one by one. Returns the value to show, if the last one has any."""
        show_all = not request.test and self.shell.ast_node_interactivity == "all"
        for position, node in enumerate(tree.body[: request.statements]):
            if position and not self._interrupted:
                progress()
            if isinstance(node, Expr) and node is tree.body[-1]:
                value = self._evaluate(compiled(Expression(node.value), "eval"))
                return None if _ends_in_semicolon(source, node) else value
            if show_all:
                self._evaluate(compiled(Interactive([node]), "single"))
            else:
                self._evaluate(compiled(Module([node], []), "exec"))
        return None

    def _evaluate(self, code: CodeType) -> Any:
        value = eval(code, self._namespace)
        if not code.co_flags & CO_COROUTINE:
            return value
        loop = get_asyncio_loop()
        task = loop.create_task(value)
        try:
            return loop.run_until_complete(task)
        finally:
            task.cancel()

    def _show(self, value: Any, request: Request) -> str | None:
        if value is None:
            return None
        data, metadata = self.shell.display_formatter.format(value)
        if not data:
            return None
        self._outputs.last_result(data, metadata, request.count)
        text = data.get("text/plain")
        return encodable(text[:MOST_VALUE]) if isinstance(text, str) else None


def _ends_in_semicolon(source: str, last: ast.stmt) -> bool:
    lines = source.encode().splitlines()[(last.end_lineno or 1) - 1 :]
    return b"".join(lines[:1])[last.end_col_offset :].lstrip().startswith(b";")


def _show_figures() -> None:
    if inline := sys.modules.get("matplotlib_inline.backend_inline"):
        inline.flush_figures()
