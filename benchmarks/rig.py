"""The servers that every system shares, and the processes that a benchmark starts on them."""

import json
import os
import select
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import psycopg

from benchmarks.meters import Failed, hardware
from owed.broker.management import call_management
from owed_infra.stack import LocalStack

ROOT = Path(__file__).resolve().parent.parent
_STOP_SECONDS = 15
_ANSWER_SECONDS = 600


class Rig:
    def __init__(self, stack, servers):
        self.servers = servers
        self.processes = {
            "postgres": psutil.Process(stack.postgres.pid),
            "rabbitmq": psutil.Process(stack.rabbitmq.pid),
        }

    def describe(self):
        with psycopg.connect(self.servers.database_url) as connection:
            [(version, fsync)] = connection.execute(
                "SELECT current_setting('server_version'), current_setting('fsync')"
            )
        broker = call_management(self.servers.management_url, "GET", "overview").json()["rabbitmq_version"]
        return f"{hardware()}, PostgreSQL {version} (fsync {fsync}), RabbitMQ {broker}"


@contextmanager
def open_rig():
    """A throwaway stack, or the one in OWED_TEST_HOME, which is left running."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # So that everything is cleared away.
    if kept_home := os.environ.get("OWED_TEST_HOME"):
        stack = LocalStack(Path(kept_home))
        yield Rig(stack, stack.up())
        return
    with TemporaryDirectory(prefix="owed-bench-") as home:
        stack = LocalStack(Path(home))
        try:
            yield Rig(stack, stack.up(tied=True))
        finally:
            stack.down()


def environment(**variables):
    """This process's, without the settings of the developer's own installation."""
    return {name: value for name, value in os.environ.items() if not name.startswith("OWED_")} | variables


@contextmanager
def running(command, variables, **options):
    """A process in a session of its own, so that Ctrl-C leaves the order of stopping to the benchmark."""
    with subprocess.Popen(command, env=variables, cwd=ROOT, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_STOP_SECONDS)
            process.kill()


class Worker:
    """The benchmark's end of a process of `benchmarks.workers`."""

    def __init__(self, name, process):
        self.name, self._pipes, self.process = name, process, psutil.Process(process.pid)

    def send(self, order, *arguments):
        print(json.dumps([order, arguments]), file=self._pipes.stdin, flush=True)

    def answer(self):
        readable, _, _ = select.select([self._pipes.stdout], [], [], _ANSWER_SECONDS)
        if not (readable and (line := self._pipes.stdout.readline())):
            raise Failed(f"the worker {self.name} did not answer")
        return json.loads(line)

    def ask(self, order, *arguments):
        self.send(order, *arguments)
        return self.answer()


@contextmanager
def worker(module, *arguments, variables, python=sys.executable):
    command = [python, "-m", f"benchmarks.workers.{module}", *map(str, arguments)]
    with running(command, variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Worker(module, process)
        finally:
            process.kill()  # Its notes have been taken, and an orderly end would only cost time.
