import os
import subprocess
import sys
import time
from ast import literal_eval
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
import psutil
import pytest

from coursekit.instructor.running import Limits, Runner, RunnerFault

STATE = """
import os, random, subprocess, sys, time
draw = random.random()
with open('log', 'a') as log: log.write('once')
"""
READ_STATE = "draw, open('log').read()"
SLEEPER = "subprocess.Popen(['sleep', '60'], start_new_session=True).pid"
GARBLE = """
for fd in range(3, 30):
    try: os.write(fd, b'{"failure": null}\\n')
    except OSError: pass
"""


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def eventually(condition):
    give_up = time.monotonic() + 10
    while not condition() and time.monotonic() < give_up:
        time.sleep(0.02)
    return condition()


def assert_costs_only_itself(session, source, failure, cause):
    assert session.run(STATE).failure is None
    before = session.run(READ_STATE).value
    result = session.run(f"finished = 1\n{source}")
    assert (result.failure, result.value) == (failure, None)
    assert cause in result.message
    assert result.outputs[-1]["output_type"] == "error"
    assert session.run(READ_STATE).value == before
    assert session.run("assert finished", test=True).failure is None


@pytest.mark.parametrize(
    ("source", "failure", "cause"),
    [
        ("exit()", "exit", "exit()"),
        ("os._exit(0)", "exit", "status 0"),
        ("import ctypes; ctypes.string_at(0)", "crash", "Segmentation"),
        ("hoard = [bytearray(10**7) for _ in range(60)]", "memory", "300 MB"),
        ("for n in range(9): open(f'{n}', 'wb').write(bytes(10**7))", "crash", "80 MB"),
        (GARBLE, "crash", "connection"),
    ],
    ids=["exit", "_exit", "segfault", "memory", "disk", "garbled"],
)
def test_a_fatal_cell_costs_only_itself(session, source, failure, cause):
    assert_costs_only_itself(session, source, failure, cause)


@pytest.fixture(scope="module")
def impatient(confined):
    with Runner(limits=Limits(cell_seconds=0.4), confined=confined) as runner:
        yield runner


@pytest.mark.parametrize(
    "source",
    [
        "time.sleep(60)",
        "try:\n  while True: pass\nexcept: pass\n1",
        "while True:\n  try: time.sleep(60)\n  except: pass",
        "sum(range(10**12))",
    ],
    ids=["asleep", "swallowed", "bare except", "in C"],
)
def test_an_endless_cell_costs_only_itself(impatient, source):
    with impatient.session({}) as session:
        assert_costs_only_itself(session, source, "timeout", "0.4 s")


def test_an_interrupt_keeps_the_kernel_and_caps_endless_printing(impatient):
    with impatient.session({}) as session:
        pid = session.run("import os; os.getpid()").value
        result = session.run("while True: print('x' * 1000)")
        assert result.failure == "timeout"
        assert len(msgspec.json.encode(result.outputs)) < 1.01 * Limits().output_kb * 1024
        assert session.run("os.getpid()").value == pid


def test_memory_is_counted_over_all_processes(session):
    hog = "import time; x = b'x' * 150_000_000; time.sleep(9)"
    source = (
        f"[p.wait() for p in [subprocess.Popen([sys.executable, '-c', {hog!r}]) for _ in 'abc']]"
    )
    assert_costs_only_itself(session, source, "memory", "300 MB")


def test_processes_are_limited(session):
    source = "[p.wait() for p in [subprocess.Popen(['sleep', '9']) for _ in range(30)]]"
    session.run(STATE)
    assert "processes" in session.run(source).message
    assert session.run("!echo still working").outputs[0]["text"] == "still working\n"


def test_output_is_capped_by_cell_and_by_notebook_without_failing(session):
    sources = ["print('x' * 50_000_000)", "!yes | head -c 999999", "os.write(1, b'x' * 999999)"]
    sources += ["print('\\0é' * 99999)", "for _ in range(200): display('x' * 999)"]
    session.run("import os")
    sizes = []
    for source in sources * 3:
        result = session.run(f"{source}\n0.5", test=True)
        assert (result.failure, result.value) == (None, "0.5")
        assert "went over the limit" in str(result.outputs)
        sizes.append(len(msgspec.json.encode(result.outputs)))
    assert 90_000 < max(sizes) < 105_000
    assert sum(sizes) < 8 * 105_000
    assert session.run("1 / 0").outputs[-1]["ename"] == "ZeroDivisionError"


def test_sessions_in_threads_share_nothing_and_leave_nothing(runner):
    def visit(number):
        with runner.session({}) as session:
            session.run(f"{STATE}\nimport numpy\nnumber = {number}\nos.mkdir('shut', 0)")
            source = f"number, draw, numpy.random.rand(), os.getcwd(), os.getpid(), {SLEEPER}"
            return literal_eval(session.run(source).value)

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(visit, range(2))
    assert all(a != b for a, b in zip(first, second, strict=True))
    for *_, folder, kernel, sleeper in first, second:
        assert not Path(folder).exists()
        assert has_ended(kernel)
        assert has_ended(sleeper)


def test_killing_the_grader_leaves_nothing(confined):
    program = f"""
from coursekit.instructor.running import Limits, Runner
with Runner(limits=Limits(), confined={confined}) as runner, runner.session({{}}) as session:
    print(session.run("import os, subprocess; os.getcwd(), {SLEEPER}").value, flush=True)
    session.run("open('busy', 'w').close(); sum(range(10**10))")
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as grader:
        folder, sleeper = literal_eval(grader.stdout.readline().decode())
        assert eventually(Path(folder, "busy").exists)
        started = [child.pid for child in psutil.Process(grader.pid).children(recursive=True)]
        grader.kill()
    assert sleeper in started
    assert eventually(lambda: all(map(has_ended, started)))
    assert not Path(folder).parent.exists()


def test_our_own_failures_are_faults(confined, tmp_path, monkeypatch):
    (tmp_path / "fatal.py").write_text("import os; os.write(2, b'no warm-up'); os._exit(1)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with Runner(limits=Limits(), confined=confined, imports=["fatal"]) as runner:
        for files, cause in ({"a": tmp_path / "absent"}, "absent"), ({}, "no warm-up"):
            with pytest.raises(RunnerFault, match=cause), runner.session(files) as session:
                session.run("1")


@pytest.mark.parametrize("settings", [{"cell_seconds": 0}, {"disk_mb": -1}, {"seconds": 3}])
def test_bad_limits_are_refused(settings):
    with pytest.raises(msgspec.ValidationError, match=next(iter(settings))):
        msgspec.convert(settings, Limits)


def test_the_grader_imports_nothing_heavy():
    program = "import sys, coursekit.instructor.running; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"IPython", "numpy", "nbgrader"} & set(loaded)
