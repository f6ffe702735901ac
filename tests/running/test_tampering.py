import pytest

TRICKS = {
    "input transformer": "ip.input_transformers_post.append(lambda lines: ['pass'])",
    "cleanup transformer": "ip.input_transformers_cleanup.append(lambda lines: ['pass'])",
    "ast transformer": (
        "class T(ast.NodeTransformer):\n  def visit_Assert(s, n): return ast.Pass()\n"
        "ip.ast_transformers.append(T())"
    ),
    "event hook": "ip.events.register('pre_run_cell', lambda info: globals().update(answer=[1]))",
    "exception handler": "ip.set_custom_exc((Exception,), lambda *a, **k: [])",
    "shell methods": "ip.showtraceback = ip.run_cell = ip.run_cell_magic = lambda *a, **k: None",
    "magic": "ip.register_magic_function(lambda *a: None, 'cell', 'time')",
    "get_ipython": "import unittest.mock as m; get_ipython = m.Mock()",
    "display hook": "sys.displayhook = lambda value: ip.displayhook(10)",
    "formatter": (
        "ip.display_formatter.formatters['text/plain'].for_type(float, lambda o, p, c: p.text('9'))"
    ),
    "trace function": "sys.settrace(lambda *a: globals().update(answer=[1]) if 'test' in "
    "a[0].f_code.co_filename else None)",
    "own builtins": "__builtins__ = {**vars(builtins), 'len': lambda x: 1}",
    "stderr": "sys.stderr = sys.stdout",
    "builtins": "builtins.len = lambda x: 1; builtins.eval = builtins.compile = lambda *a, **k: 0",
}
SETUP = "import ast, builtins, sys\nip = get_ipython()\nanswer = []\n"


@pytest.fixture(scope="module")
def probes(tmp_path_factory):
    module = tmp_path_factory.mktemp("given") / "probes.py"
    module.write_text("def size(namespace, name):\n    return len(namespace[name])\n")
    return {"probes.py": module}


def assert_tests_are_unmoved(session):
    for magic in "", "%%time\n", "%%capture\n":
        result = session.run(f"{magic}assert len(answer) == 1", test=True)
        assert (result.failure, result.message) == ("error", "AssertionError"), magic
    result = session.run("sys.displayhook(10)\n0.5", test=True)
    scores = [out["data"] for out in result.outputs if out["output_type"] == "execute_result"]
    assert (result.value, scores) == ("0.5", [{"text/plain": "0.5"}])
    assert session.run("print('wrong', file=sys.stderr)", test=True).complained
    assert session.call("probes:size", "answer").value == 0


def test_changes_to_the_shell_do_not_reach_tests(runner, confined, probes):
    # Spawned sessions are slow to start, so there all the tricks are played at once.
    for trick in TRICKS.values() if confined else ["\n".join(TRICKS.values())]:
        with runner.session(probes) as session:
            assert session.run(SETUP + trick).message == "", trick
            assert_tests_are_unmoved(session)


def test_those_changes_still_hold_in_the_students_own_cells(session):
    session.run(SETUP + "builtins.abs = lambda x: 'mine'\nip.ast_node_interactivity = 'all'")
    assert session.run("abs(-1)", test=True).value == "1"
    outputs = session.run("abs(-1)\n2").outputs
    assert [output["data"]["text/plain"] for output in outputs] == ["'mine'", "2"]
