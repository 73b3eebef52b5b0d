"""A whole installation under load, on servers of its own, for faults to be done to."""

import os
import secrets
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from typing import NamedTuple

import owed
from owed.errors import Unavailable
from owed_infra.ports import LOOPBACK, free_port
from owed_infra.stack import LocalStack
from tests.faults import load
from tests.faults.process import Process
from tests.faults.proxy import Proxy

PATIENCE_SECONDS = 150
OWED = [sys.executable, "-m", "owed_cli"]
AGENTS = ("python-1", "python-2", "shell")
# The broker looks for overdue deliveries at each tick, by default once a minute.
_IMPATIENT = f"{{consumer_timeout, {load.CONSUMER_TIMEOUT_SECONDS * 1000}}}, {{channel_tick_interval, 1000}}"


class Effect(NamedTuple):
    job: str
    period: datetime
    worker: str


def until(what, condition):
    """The condition's first true value. A part that is away is waited for too."""
    give_up_at, last_error = time.monotonic() + PATIENCE_SECONDS, None
    while time.monotonic() < give_up_at:
        try:
            if value := condition():
                return value
        except Unavailable as error:
            last_error = error
        time.sleep(0.1)
    raise AssertionError(f"waited {PATIENCE_SECONDS} seconds in vain until {what} ({last_error})")


def now():
    return datetime.now(UTC)


class Site:
    """The ledgers reach PostgreSQL through a proxy, and so does each agent the first broker."""

    def __init__(self, folder, postgres, brokers):
        self.folder, self.postgres, self.brokers = folder, postgres, brokers
        self.broker = brokers[0]
        self.proxies = {"ledger": Proxy(postgres.url)} | {name: Proxy(self.broker.url) for name in AGENTS}
        url, token = f"http://{LOOPBACK}:{free_port()}", secrets.token_hex()
        self.client = owed.Client(url, token, workspace="default")
        self._environment = {name: value for name, value in os.environ.items() if "OWED_" not in name} | {
            "OWED_DATABASE_URL": postgres.url,
            "OWED_BROKER_URL": self._broker_urls(self.broker.url),
            "OWED_URL": url,
            "OWED_TOKEN": token,
            "OWED_HOME": str(folder / "operator"),
            "FOLDER": str(folder),
        }
        self.processes = {}
        for name in ("console", "scheduler", "dispatcher-1", "dispatcher-2"):
            self._add(name, [*OWED, "serve", name.partition("-")[0]])
        for name in ("ledger-1", "ledger-2"):
            self._add(name, [*OWED, "serve", "ledger"], OWED_DATABASE_URL=self.proxies["ledger"].url)
        in_python = [sys.executable, "-m", load.__name__]
        for name in AGENTS:
            command = [*OWED, "agent", "run", name] if name == "shell" else [*in_python, "agent"]
            self._add(name, command, OWED_BROKER_URL=self._broker_urls(self.proxies[name].url))
        self._add("subscriber", [*in_python, "subscriber"])
        self._effects, self._effects_read, self._reading = [], 0, threading.Lock()
        (folder / load.EFFECTS).touch()
        (folder / load.EVENTS).touch()

    def _broker_urls(self, first):
        return ",".join([first, *(broker.url for broker in self.brokers[1:])])

    def _add(self, name, command, **variables):
        environment = self._environment | {"OWED_HOME": str(self.folder / name), "WORKER": name} | variables
        self.processes[name] = Process(name, command, environment, self.folder)

    @contextmanager
    def running(self):
        over = threading.Event()

        def supervise():
            while not over.wait(1):
                for process in self.processes.values():
                    process.revive()

        with ExitStack() as stack:
            for ending in (*self.proxies.values(), self.client):
                stack.callback(ending.close)
            for process in self.processes.values():
                stack.callback(process.kill)
                if process.name != "subscriber":
                    process.start()
            stack.callback(over.set)
            threading.Thread(target=supervise, daemon=True).start()
            for name, definition in load.JOBS.items():
                self.define(name, definition)
            self.processes["subscriber"].start()
            self.wait_for_work()
            yield self

    def define(self, name, definition):
        until(f"{name} is defined", lambda: self.client.put_job(name, definition))

    def owed(self, *arguments):
        """Run a command as an operator would, and return what it printed."""
        done = subprocess.run(
            [*OWED, *arguments], env=self._environment, capture_output=True, text=True, timeout=600
        )
        assert done.returncode == 0, f"owed {' '.join(arguments)}: {done.stdout}{done.stderr}"
        return done.stdout

    def effects(self):
        with self._reading, (self.folder / load.EFFECTS).open("rb") as file:
            file.seek(self._effects_read)
            for line in file:
                if line.endswith(b"\n"):
                    job, period, worker = line.decode().split()
                    self._effects.append(Effect(job, datetime.fromisoformat(period), worker))
                    self._effects_read += len(line)
            return list(self._effects)

    def pair(self, service):
        """The leader and its standby, once there are both."""

        def settled():
            standby, leader = sorted(self.replicas(service), key=lambda process: process.led_at)
            return leader.led_at and not leader.standing_by and standby.standing_by and (leader, standby)

        return until(f"a {service} leads and another stands by", settled)

    def replicas(self, service):
        return [process for name, process in self.processes.items() if name.startswith(service)]

    def wait_for_work(self, workers=("python", "shell")):
        """Until each of these carries out a period that is not yet due now."""
        since = now()
        for worker in workers:
            self._wait_for_effect(f"{worker} works", since, lambda one, it=worker: one.worker.startswith(it))

    def wait_for_jobs(self, jobs):
        since = now()
        for job in jobs:
            self._wait_for_effect(f"{job} runs again", since, lambda one, it=job: one.job == it)

    def _wait_for_effect(self, what, since, wanted):
        until(what, lambda: any(each.period > since and wanted(each) for each in self.effects()))


@contextmanager
def single_node_site(folder):
    stack = LocalStack(folder / "stack")
    stack.rabbitmq.folder.mkdir(mode=0o700, parents=True)
    (stack.rabbitmq.folder / "advanced.config").write_text(f"[{{rabbit, [{_IMPATIENT}]}}].\n")
    stack.up(tied=True)
    try:
        with Site(folder, stack.postgres, [stack.rabbitmq]).running() as site:
            yield site
    finally:
        stack.rabbitmq.kill()
        stack.down()
