import gc
import os
import sys
from contextlib import closing
from functools import lru_cache
from pathlib import Path

import pytest
import support
from hypothesis import settings
from support import turns
from support.forked import WarmServer, fork_workers
from support.no_syncs import skip_syncs
from support.postgres import Postgres
from support.quick_rdflib import make_each_term_once, parse_each_query_once

from rightful import BadInput, Ledger
from rightful.ledger.declarations import yaml_reader
from rightful.ledger.keys.migration import CI_VARIABLES

SHARED = Path(__file__).parents[2] / "shared" / "data"

# With Python's default of 700, the search for cycles takes a sixth of the tests' time. There is one after each file.
gc.set_threshold(1_000_000)
WARM_SERVERS = pytest.StashKey[dict]()

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--fail-on-skip", action="store_true", help="fail the run if any test is skipped")
    parser.addoption("--full-size", action="store_true", help="run only the tests that take a sample, on all of it")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Keep the tests' bytecode even under PYTHONDONTWRITEBYTECODE, or each worker rewrites every assertion again.

    What collection makes stays alive, so it is not searched for cycles.
    """
    gc.disable()
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "dont_write_bytecode", False)
            return (yield)
    finally:
        gc.freeze()
        gc.enable()


def pytest_collection_modifyitems(config, items):
    if config.getoption("--full-size"):
        items[:] = [item for item in items if "full_size" in item.fixturenames or item.get_closest_marker(turns.MARKER)]
    else:
        items[:] = turns.in_turn(items)
    # An idle worker takes tests from the end of another's list. At the start, the browser's all stay with one worker.
    items.sort(key=lambda item: item.path.parent.name != "browser")


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Run one worker more than there are cores, since tests spend an eighth of their time waiting for servers."""
    return (yield) + 1


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    """Start the warm servers once for all of xdist's workers, since each takes seconds to get ready."""
    stash = node.config.stash
    if WARM_SERVERS not in stash:
        workers = WarmServer("workers")
        commands = WarmServer("commands", workers)
        node.config.add_cleanup(workers.close)
        node.config.add_cleanup(commands.close)
        stash[WARM_SERVERS] = {"workers": str(workers.folder), "commands": str(commands.folder)}
    node.workerinput["warm_servers"] = stash[WARM_SERVERS]


def warm_server(config, kind, workers=None):
    """Return the server that xdist's workers share, or without xdist a new one."""
    shared_folders = getattr(config, "workerinput", {}).get("warm_servers", {})
    return WarmServer(kind, workers, running_in=shared_folders.get(kind))


def pytest_make_parametrize_id(val, argname):
    """Gzip writes the time, and workers that collect a second apart must agree on each test's id."""
    return argname if isinstance(val, bytes) else None


def pytest_sessionfinish(session):
    gc.collect()
    gc.freeze()  # As it ends, pytest searches all that is alive for cycles, several times over.
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--fail-on-skip") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def full_size(request):
    """Whether a long test is to take its whole input, as in `make trust`, and not a seeded sample of it."""
    return request.config.getoption("--full-size")


@pytest.fixture(scope="module", autouse=True)
def earlier_objects_set_aside():
    """Free what the last file's tests left, and spare later searches for cycles all that is still alive."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def quick_rdflib():
    with pytest.MonkeyPatch.context() as patch:
        make_each_term_once(patch)
        parse_each_query_once(patch)
        yield


@pytest.fixture(scope="session", autouse=True)
def no_syncs(full_size):
    """Thousands of tests make a store. The campaigns, and commands that start anew, do sync theirs."""
    with pytest.MonkeyPatch.context() as patch:
        if not full_size:
            skip_syncs(patch)
        yield


@pytest.fixture(scope="session", autouse=True)
def each_yaml_text_parsed_once():
    """Thousands of tests declare the same few purposes and policies. Each still builds and checks its own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(yaml_reader, "yaml_nodes", _parse_yaml)
        yield


_yaml_nodes = yaml_reader.yaml_nodes
_cached_yaml_nodes = lru_cache(maxsize=256)(_yaml_nodes)


def _parse_yaml(text, name):
    if len(text) > 20_000:
        return _yaml_nodes(text, name)
    try:
        return _cached_yaml_nodes(text, "file" + Path(name).suffix)  # The suffix says whether it must be JSON.
    except BadInput:
        return _yaml_nodes(text, name)  # The error names the file.


@pytest.fixture(scope="session", autouse=True)
def warm_workers(pytestconfig, full_size):
    """Hundreds of tests start a worker of the index, and its imports take longer than their queries."""
    with closing(warm_server(pytestconfig, "workers")) as server, pytest.MonkeyPatch.context() as patch:
        if not full_size:
            fork_workers(patch, server)
        yield server


@pytest.fixture(scope="session", autouse=True)
def warm_commands(pytestconfig, warm_workers, full_size):
    with closing(warm_server(pytestconfig, "commands", warm_workers)) as server, pytest.MonkeyPatch.context() as patch:
        if not full_size:
            patch.setattr(support, "command_words", lambda: [server.folder / "rightful"])
        yield server


@pytest.fixture(scope="session")
def shared():
    """The folder of real public data, which is kept beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return SHARED


@pytest.fixture
def ledger(tmp_path):
    with Ledger(tmp_path / "store") as opened:
        yield opened


@pytest.fixture(scope="session")
def postgres():
    with closing(Postgres()) as server:
        yield server


@pytest.fixture
def database(postgres):
    return postgres.database()


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request, tmp_path):
    """Where a new store may go, of each kind."""
    return tmp_path / "store" if request.param == "sqlite" else request.getfixturevalue("database")


@pytest.fixture(scope="session", autouse=True)
def scratch_configuration(tmp_path_factory):
    """Keys are written here. It is set for the whole session, since fixtures that outlast a test enrol signers too.

    In CI an old store keeps its keys, so the variables that mark CI are taken away: tests see the same everywhere.
    """
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("configuration")))
        for name in CI_VARIABLES:
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(autouse=True)
def nothing_from_the_environment(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.getbasetemp() / "data"))
    monkeypatch.setenv("RIGHTFUL_HOOK_RESIDENT", "0")  # It would outlive the test.
    monkeypatch.delenv("RIGHTFUL_STORE", raising=False)
    monkeypatch.delenv("RIGHTFUL_INDEX", raising=False)
    monkeypatch.delenv("RIGHTFUL_EMBEDDING", raising=False)
    for name in [name for name in os.environ if name.startswith(("OTEL_", "RIGHTFUL_TRACE_", "RIGHTFUL_NOTIFY_"))]:
        monkeypatch.delenv(name)
    # The hook reads these, and a coding agent that runs the tests sets them.
    for name in ("CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_PROJECT_DIR", "DEVIN_PROJECT_DIR"):
        monkeypatch.delenv(name, raising=False)
