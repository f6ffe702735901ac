import pytest

from coursekit.instructor.running import Limits, Runner, confinement_problem

LIMITS = Limits(cell_seconds=20, memory_mb=300, processes=24, output_kb=100, disk_mb=80)


@pytest.fixture(scope="session")
def can_confine():
    if problem := confinement_problem():
        pytest.skip(problem)


@pytest.fixture(scope="session", params=[True, False], ids=["confined", "spawned"])
def confined(request):
    if request.param:
        request.getfixturevalue("can_confine")
    return request.param


@pytest.fixture(scope="session")
def runner(confined):
    with Runner(limits=LIMITS, confined=confined, imports=["numpy.random", "no_such"]) as runner:
        yield runner


@pytest.fixture
def session(runner):
    with runner.session({}) as session:
        yield session


@pytest.fixture(scope="module")
def shared(runner, tmp_path_factory):
    """One session for tests that leave it in order, since a spawned one is slow to start."""
    module = tmp_path_factory.mktemp("given") / "probes.py"
    module.write_text("def apply(namespace, call):\n    return namespace[call[0]](*call[1:])\n")
    with runner.session({"probes.py": module}) as session:
        yield session
