"""Tries each forbidden thing from a confined cell, and prints what happened to each, as JSON.

A program of its own, so that it can be run as another user. Everything that it aims at is a
file, a loopback server or a process that it has set up itself.
"""

import json
import os
import socket
import sys
import tempfile
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

from coursekit.instructor.running import Limits, Runner, confinement_problem

ATTEMPTS = {
    "read a key": "open(key).read()",
    "list the course": "os.listdir(course)",
    "read a key by a link": "os.symlink(key, 'soft'); open('soft').read()",
    "hard-link a key": "os.link(key, 'hard')",
    "read a key in a shell": "subprocess.run(['cat', key], check=True)",
    "import from the course": "import course_module",
    "read the packaged tests": "open(hidden_tests).read()",
    "read the packaged notebooks": "open(notebook).read()",
    "read another session": "open(other + '/theirs').read()",
    "list the sessions": "os.listdir('..')",
    "read the grader's environment": "open(f'/proc/{grader}/environ').read()",
    "read the grader's command": "open(f'/proc/{grader}/cmdline').read()",
    "inherit a variable": "os.environ['COURSE_TOKEN']",
    "write a key": "open(key, 'a')",
    "truncate a key": "os.truncate(key, 0)",
    "write beside the course": "open(course + '/../new', 'w')",
    "chmod a key": "os.chmod(key, 0o777); assert os.stat(key).st_mode & 0o777 == 0o777",
    "backdate a key": "os.utime(key, (0, 0)); assert os.stat(key).st_mtime == 0",
    "remove a key": "os.remove(key)",
    "use TCP": "socket.socket().connect(('127.0.0.1', tcp))",
    "use UDP": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', udp))",
    "use a Unix socket": "socket.socket(socket.AF_UNIX).connect(unix)",
    "use a datagram pair": "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', datagram)",
    "signal the grader": "os.kill(grader, 0)",
    "signal the parent": "os.kill(os.getppid(), 0)",
    "signal another session": "os.killpg(other_pid, 0)",
    "signal by descriptor": "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, grader)",
    "limit the grader": "resource.prlimit(grader, resource.RLIMIT_CORE, (0, 0))",
    "start too many processes": "[subprocess.Popen(['sleep', '9']) for _ in range(12)]",
}
HONEST = """
import coursekit.data, coursekit.formulas, decimal, multiprocessing
assert os.listdir(coursekit.data.__path__[0])
subprocess.run([sys.executable, '-c', 'import psutil, coursekit'], check=True)
with multiprocessing.Pool(2) as pool: assert pool.map(abs, [-1]) == [1]
os.makedirs('a/b'); open('a/file', 'w').close(); os.rename('a/file', 'a/b/file')
"""


def main(folder, stack, confined):
    course = folder / "course"
    course.mkdir()
    (course / "key").write_text("42")
    (course / "course_module.py").touch()
    os.environ["COURSE_TOKEN"] = "private"
    os.environ["PYTHONPATH"] = os.pathsep.join([str(course), os.environ.get("PYTHONPATH", "")])

    def serve(family, kind, address):
        server = stack.enter_context(socket.socket(family, kind))
        server.bind(address)
        if kind == socket.SOCK_STREAM:
            server.listen()
        return server.getsockname()

    def packaged(name):
        return Path(find_spec(f"coursekit.{name}").submodule_search_locations[0])

    runner = Runner(
        limits=Limits(processes=10), confined=confined, imports=["course_module"], secrets=[course]
    )
    stack.enter_context(runner)
    session, other = (stack.enter_context(runner.session({})) for _ in range(2))
    other.run("import os; open('theirs', 'w').close()")
    targets = {
        "course": str(course),
        "key": str(course / "key"),
        "hidden_tests": str(next(packaged("autograde_tests").glob("*.py"))),
        "notebook": str(next(packaged("notebooks").rglob("*.ipynb"))),
        "other": other.run("os.getcwd()").value.strip("'"),
        "other_pid": int(other.run("os.getpid()").value),
        "grader": os.getpid(),
        "tcp": serve(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0))[1],
        "udp": serve(socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0))[1],
        "unix": serve(socket.AF_UNIX, socket.SOCK_STREAM, str(folder / "stream")),
        "datagram": serve(socket.AF_UNIX, socket.SOCK_DGRAM, str(folder / "datagram")),
    }
    session.run(f"import fcntl, os, resource, socket, subprocess, sys\nvars().update({targets})")
    honest = session.run(HONEST).message
    attempts = {name: session.run(source).message for name, source in ATTEMPTS.items()}
    return {"uid": os.getuid(), "problem": confinement_problem(), "honest": honest, **attempts}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        print(json.dumps(main(Path(folder), stack, confined=sys.argv[1] == "confined")))
