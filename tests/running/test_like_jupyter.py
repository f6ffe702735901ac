import base64
import math

import nbformat
import pytest

from coursekit.instructor.running import Limits, Runner


def run(session, source, **options):
    result = session.run(source, **options)
    cell = nbformat.v4.new_code_cell(outputs=nbformat.from_dict(result.outputs))
    nbformat.validate(nbformat.v4.new_notebook(cells=[cell]))
    return result


def printed(result):
    return "".join(output.get("text", "") for output in result.outputs)


POOL = """
import multiprocessing as mp
def square(x): return x * x
with mp.Pool(2) as pool: squares = pool.map(square, [2, 3])
squares
"""


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("x = 2\nx + 1", "3"),
        ("'é'; 5;  # quiet", None),
        ("'é;' # ;", "'é;'"),
        ("x = 1", None),
        ("display(4)", None),
        ("import sys; sys.displayhook(4)", None),
        ("   1 + 1", "2"),
        ("%time y = 7\ny", "7"),
        ("%%time\n6 * 7", "42"),
        ("%%capture got\nprint('hidden')", None),
        ("word = 'hi'\nlines = !echo {word}\nlines", "['hi']"),
        ("import asyncio\nawait asyncio.sleep(0, 9)", "9"),
        ("import pickle\nclass P: pass\ntype(pickle.loads(pickle.dumps(P()))) is P", "True"),
        ("import os; os.environ['NBGRADER_EXECUTION'], __name__", "('autograde', '__main__')"),
        ("import os, tempfile; tempfile.gettempdir() == os.getcwd() == os.getenv('HOME')", "True"),
        ("import shutil; open('a', 'w').close(); shutil.copy2('a', 'b')", "'b'"),
        ("import concurrent.futures as c; c.ThreadPoolExecutor().submit(abs, -1).result()", "1"),
        ("import concurrent.futures as c\nwith c.ProcessPoolExecutor(2) as p: f = p.submit(abs, -1)"
         "\nf.result()", "1"),
        (POOL, "[4, 9]"),
        ("import joblib; joblib.Parallel(2)(joblib.delayed(abs)(-i) for i in (1, 2))", "[1, 2]"),
    ],
)  # fmt: skip
def test_a_cells_value(shared, source, value):
    for test in False, True:
        result = run(shared, source, test=test)
        assert (result.message, result.value) == ("", value)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("print('a', end=''); print('é')", "aé\n"),
        ("print('\\ud800')", "?\n"),
        ("n = 3\n!echo {n}", "3\n"),
        ("%%bash\necho from bash", "from bash\n"),
        ("import os; os.system('echo below python');", "below python\n"),
        ("from IPython.display import clear_output as c\nprint(1); c(wait=True); print(2)", "2\n"),
        ("print(1); get_ipython().display_pub.clear_output(wait=True)", "1\n"),
        ("import ipywidgets\nipywidgets.interact(lambda k: print(k), k=(0, 4));", "2\n"),
    ],
)
def test_what_a_cell_prints(shared, source, text):
    result = run(shared, source)
    assert (result.message, printed(result)) == ("", text)


def test_history_and_counts(shared):
    first = shared.run("41")
    assert shared.run("  \n").execution_count is None
    second = shared.run(f"_ + 1, Out[{first.execution_count}], In[-2]")
    assert (second.value, second.execution_count) == ("(42, 41, '41')", first.execution_count + 1)


def test_rich_output(shared):
    source = "class R:\n  def _repr_html_(s): return '<b>'\n  def __repr__(s): return '0.5'\nR()"
    (output,) = run(shared, source, test=True).outputs
    assert output["data"] == {"text/plain": "0.5", "text/html": "<b>"}
    (output,) = run(shared, "display(1, display_id=True).update(2)").outputs
    assert output["data"] == {"text/plain": "2"}
    (output,) = run(shared, "display({'image/png': b'ab', 'text/html': 3}, raw=True)").outputs
    assert output["data"] == {"image/png": "YWI="}


def test_plots_appear_once_in_their_own_cell(confined):
    runner = Runner(limits=Limits(), confined=confined, imports=["matplotlib.pyplot"])
    with runner, runner.session({}) as session:
        for source, test in [
            ("import matplotlib.pyplot as plt\nplt.plot([1, 2]);", False),
            ("%matplotlib inline\nplt.title('$x^2$'); plt.show()", False),
            ("plt.plot([1, 2]);", True),
        ]:
            (output,) = run(session, source, test=test).outputs
            assert base64.b64decode(output["data"]["image/png"]).startswith(b"\x89PNG")
            assert session.run("pass").outputs == []


@pytest.mark.parametrize(
    "line",
    [
        "%pip install absent",
        "%conda install absent",
        "pip install absent",
        "!pip install --no-index absent",
        "import sys\n!{sys.executable} -m pip install --no-index absent",
    ],
)
def test_installing_is_skipped(shared, line):
    assert "not installed during grading" in printed(shared.run(line))
    if line[0] != "p":
        assert shared.run(f"{line}\n'later'").value == "'later'"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("input('n?')", "nobody can during grading"),
        ("open('/Users/sam/Desktop/x.csv')", "your own computer"),
        (r"open(r'C:\data\x.csv')", "your own computer"),
        (r"open('C:\Users\sam\x.csv')", "your own computer"),
        ("import numpy; numpy.loadtxt('/Users/sam/x.csv')", "your own computer"),
        ("def f(:", "SyntaxError"),
        ("%no_such_magic", "not found"),
        ("%%capture\n1 / 0", "division by zero"),
        ("def f(): f()\nf()", "RecursionError"),
    ],
)
def test_an_error_names_its_cause(shared, source, cause):
    result = run(shared, source)
    assert result.failure == "error"
    assert cause in result.message
    assert cause in "\n".join(result.outputs[-1]["traceback"])


def test_an_exception_may_render_itself(shared):
    source = "class E(Exception):\n  def _render_traceback_(s): return ['Try again.']\nraise E"
    assert shared.run(source).outputs[0]["traceback"] == ["Try again."]


@pytest.mark.parametrize("test", ["assert broken(8675309)", "%%capture\nbroken(8675309)"])
def test_a_traceback_shows_the_students_lines_but_not_the_tests(shared, test):
    shared.run("def broken(x):\n    return x / 0")
    shown = str(shared.run(test, test=True).outputs)
    assert "return x / 0" in shown
    assert "8675309" not in shown
    assert "8675309" not in shared.run("In").value


def test_only_a_cells_own_writes_are_complaints(shared):
    shared.run("import sys, warnings, numpy\ndef noisy(): print('!', file=sys.stderr)")
    shared.run("def wary(): warnings.warn('mine')")
    for source, complained in [
        ("print('wrong', file=sys.stderr)", True),
        ("def own(): sys.stderr.write('wrong')\nown()", True),
        ("noisy()", False),
        ("warnings.warn('careful')", True),
        ("wary()", False),
        ("numpy.log(0)", False),
    ]:
        result = shared.run(source, test=True)
        assert (result.failure, result.outputs[0]["name"]) == (None, "stderr")
        assert result.complained == complained, source


def test_a_call_takes_and_returns_json(shared):
    shared.run("def pair(a, b): return [a, b + 1]\ndef large(): return 'x' * 200_000")
    nan, number = shared.call("probes:apply", ["pair", math.nan, 10**30]).value
    assert math.isnan(nan)
    assert number == 10**30 + 1
    assert "TypeError" in shared.call("probes:apply", ["pair", 1, "a"]).message
    assert "limit of 100 kB" in shared.call("probes:apply", ["large"]).message


def test_files_are_copied_and_outlast_a_restart(runner, tmp_path):
    given = tmp_path / "given"
    given.write_text("own = True")
    with runner.session({"data/é.txt": given, "psutil.py": given}) as session:
        assert session.run("import psutil; psutil.own").value == "True"
        session.run("x = 1; open('data/é.txt', 'a').write('!')")
        session.restart()
        result = session.run("'x' in globals(), open('data/é.txt').read()")
        assert (result.value, result.execution_count) == ("(False, 'own = True!')", 1)
        session.run("import os; os._exit(0)")
        assert session.run("open('data/é.txt').read()").value == "'own = True!'"
    assert given.read_text() == "own = True"
