"""The README's command, the wheel and the student bundle, each in a new environment."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from courses import cell, coursekit, scores, submit

ROOT = Path(__file__).parents[1]
SCRIPTS = "Scripts" if os.name == "nt" else "bin"
NOT_SOURCE = shutil.ignore_patterns(".*", "build", "*.egg-info", "coursekit-demo*", "__pycache__")


def run(*command, cwd):
    # Bytecode is written on first use instead, for only the few modules that are used.
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PIP_COMPILE": "false"}
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(what, folder):
    run(sys.executable, "-m", "venv", "--without-pip", folder / ".venv", cwd=folder)
    scripts = folder / ".venv" / SCRIPTS
    pip = (sys.executable, "-m", "pip", "--python", scripts / "python")
    run(*pip, "install", what, cwd=folder)
    return scripts


def first_command(readme):
    lines = readme.read_text(encoding="utf-8").splitlines()
    return next(line for line in lines if "-m venv" in line)


def test_the_readmes_first_command_installs_and_runs_the_demo(tmp_path):
    checkout = shutil.copytree(ROOT, tmp_path / "checkout", ignore=NOT_SOURCE)
    printed = run("sh", "-c", first_command(checkout / "README.md"), cwd=checkout)
    assert "12 graded" in printed
    assert (checkout / "coursekit-demo/reports/hw09.html").exists()
    # Here Python imports the checkout's own folder, not the installed copy.
    program = "import coursekit as ck; print(ck.datasets.banknote().shape)"
    assert "(200, 7)" in run(checkout / ".venv" / SCRIPTS / "python", "-c", program, cwd=checkout)


def test_a_wheel_runs_the_demo_and_hides_its_solutions_from_students(tmp_path):
    checkout = shutil.copytree(ROOT, tmp_path / "checkout", ignore=NOT_SOURCE)
    run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, checkout, cwd=tmp_path)
    shutil.rmtree(checkout)
    home = tmp_path / "mes cours é"
    home.mkdir()
    scripts = install(next(tmp_path.glob("*.whl")), home)

    printed = run(scripts / "coursekit", "demo", "--students", "3", cwd=home)
    course = home / "coursekit-demo"
    assert "simulated-03" in printed
    assert printed.strip().endswith(".html")
    assert len(list(course.glob("notebooks/*/*.ipynb"))) == len(
        list(ROOT.glob("notebooks/*/*.ipynb"))
    )

    keys = [*home.glob(".venv/**/autograde_tests/hw09.py"), *home.glob(".venv/**/hw09.ipynb")]
    assert len(keys) == 2
    prying = json.loads((course / "release/hw09/hw09.ipynb").read_bytes())
    cell(prying, "student-id")["source"] = (
        f'student_id = "prying"\nfor key in {list(map(str, keys))!r}:\n'
        "    try: open(key); print('read' + 'able')\n"
        "    except OSError: print('re' + 'fused')"
    )
    submit(course, "prying", prying, "hw09")
    run(scripts / "coursekit", "grade", "hw09", cwd=course)
    assert (course / "autograded/prying/hw09/hw09.ipynb").read_text().count("refused") == 2
    assert not any(scores(course, "prying", "hw09").values())


def test_the_bundle_alone_runs_a_lesson_and_the_homework_without_nbgrader(tmp_path):
    coursekit("init", "course", cwd=tmp_path)
    coursekit("build", "hw09", cwd=tmp_path / "course")
    laptop = tmp_path / "mon dossier é"
    with zipfile.ZipFile(tmp_path / "course/student-bundle.zip") as bundle:
        bundle.extractall(laptop)
    shutil.copytree(tmp_path / "course/release/hw09", laptop / "hw09")
    shutil.rmtree(tmp_path / "course")
    installing, _, opening = first_command(laptop / "README.md").rpartition(" && ")
    run("sh", "-c", f"{installing} && {opening} --version", cwd=laptop)
    assert (laptop / opening.split()[-1]).exists()
    scripts = laptop / ".venv" / SCRIPTS
    assert not (scripts / "nbgrader").exists()

    homework = json.loads((laptop / "hw09/hw09.ipynb").read_bytes())
    cell(homework, "student-id")["source"] = 'student_id = "ab123"'
    (laptop / "hw09/hw09.ipynb").write_text(json.dumps(homework))
    notebooks = ["lessons/00_start_here.ipynb", "lessons/01_logistic.ipynb", "hw09/hw09.ipynb"]
    run(scripts / "jupyter", "execute", "--inplace", *notebooks, cwd=laptop)
    assert "-389.8" in (laptop / notebooks[1]).read_text(encoding="utf-8")
    assert (laptop / notebooks[2]).read_text(encoding="utf-8").count("Not answered") > 10
