import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest

from owed_infra.processes import is_alive
from owed_infra.stack import LocalStack

STARTER = """
import sys
from pathlib import Path
from owed_infra.stack import LocalStack
print(LocalStack(Path(sys.argv[1])).up(tied=sys.argv[2] == "tied").started, flush=True)
sys.stdin.read()
"""


@pytest.fixture(scope="package")
def stack(tmp_path_factory):
    """A stack that may be crashed. Its home is under a closed folder, with a long and awkward path."""
    closed = tmp_path_factory.mktemp("closed")
    closed.chmod(0o700)
    stack = LocalStack(closed / 'Jiří\'s "$home"' / ("long " * 25).strip())
    yield stack
    stack.down()


@pytest.fixture
def starter():
    """Calls `up` in another process, which prints `started` and then lives until the test ends."""
    with ExitStack() as cleanup:

        def start(stack, *, tied):
            command = [sys.executable, "-c", STARTER, stack.home, "tied" if tied else "untied"]
            pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
            return cleanup.enter_context(subprocess.Popen(command, text=True, **pipes))

        yield start


def processes_of(stack):
    """Found by what they inherited and not by the stack's own marks, so that a stray one shows up."""
    found = []
    for process in psutil.process_iter(["cwd", "cmdline", "environ"]):
        home = (process.info["environ"] or {}).get("HOME")
        places = [process.info["cwd"], home, *(process.info["cmdline"] or [])]
        if any(str(stack.home) in place for place in places if place) and is_alive(process):
            found.append(process)
    return found
