import json
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

import coursekit

pytestmark = pytest.mark.usefixtures("can_confine")

ATTEMPTS = str(Path(__file__).with_name("confined_attempts.py"))
NOBODY = 65534


def attempt(*command, mode="confined"):
    return json.loads(subprocess.check_output([*command, ATTEMPTS, mode], cwd="/"))


def assert_confined(report, uid):
    assert (report.pop("uid"), report.pop("problem"), report.pop("honest")) == (uid, None, "")
    assert [name for name, error in report.items() if not error or "NameError" in error] == []


def test_as_this_user():
    assert_confined(attempt(sys.executable), os.getuid())


def test_the_same_attempts_succeed_without_confinement():
    report = attempt(sys.executable, mode="spawned")
    stopped = {name for name, error in report.items() if error and name != "uid"}
    assert stopped <= {"import from the course", "inherit a variable", "start too many processes"}


def test_as_an_ordinary_user(tmp_path):
    """Python may lie in root's home, so a private mount namespace shows just that part of it."""
    if os.getuid() != 0:
        pytest.skip("The other tests already run as an ordinary user.")
    if subprocess.run(["unshare", "--mount", "true"]).returncode:
        pytest.skip("Root cannot make a mount namespace here.")
    needed = {Path(sys.base_prefix), Path(sys.prefix), Path(__file__).parents[2]}
    needed = sorted(path for path in needed if path.is_relative_to(Path.home()))
    steps = [["mount", "-t", "tmpfs", "-o", "mode=755", "home", tmp_path]]
    for path in needed:
        copy = tmp_path / path.relative_to(Path.home())
        steps += [["mkdir", "-p", copy], ["mount", "--bind", path, copy]]
    steps.append(["mount", "--rbind", tmp_path, Path.home()])
    script = " && ".join(shlex.join(map(str, step)) for step in steps) + ' && exec "$@"'
    drop = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    report = attempt("unshare", "--mount", "sh", "-c", script, "sh", *drop, sys.executable)
    assert_confined(report, NOBODY)


def test_an_installed_copy_in_an_environment_inside_the_course(tmp_path):
    environment = tmp_path / "course" / ".venv"
    venv.create(environment, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": environment}))
    (packages / "libraries.pth").write_text(
        f"{sysconfig.get_path('purelib')}\n{environment.parent}"
    )
    package = shutil.copytree(Path(coursekit.__file__).parent, packages / "coursekit")
    files = {
        package / "notebooks" / "solved.ipynb": False,
        package / "autograde_tests" / "hidden.py": False,
        environment.parent / "seed.py": False,
        package / "data" / "open.csv": True,
        packages / "library.py": True,
    }
    for file in files:
        file.parent.mkdir(exist_ok=True)
        file.touch()
    program = """
import pathlib, sys
from coursekit.instructor.running import Limits, Runner
course, *files = sys.argv[1:]
runner = Runner(limits=Limits(), confined=True, imports=["seed"], secrets=[pathlib.Path(course)])
with runner, runner.session({}) as session:
    cells = [f"open({file!r})" for file in files]
    cells += ["import library, coursekit.formulas", "import seed"]
    print([not session.run(cell).failure for cell in cells])
"""
    command = [environment / "bin" / "python", "-c", program, environment.parent, *files]
    shown = subprocess.check_output(command, cwd="/", text=True)
    assert shown.strip() == str([*files.values(), True, False])


def test_a_system_without_landlock_says_so_and_runs_nothing():
    program = """
import errno, pyseccomp
from coursekit.instructor.running import Limits, Runner, RunnerFault, confinement_problem
old_system = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
old_system.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
old_system.load()
print(confinement_problem())
try:
    with Runner(limits=Limits(), confined=True) as runner, runner.session({}) as session:
        session.run("1")
except RunnerFault as fault:
    print(fault)
"""
    problem, fault = subprocess.check_output(
        [sys.executable, "-c", program], text=True
    ).splitlines()
    assert "Landlock" in problem
    assert "could not start" in fault
