"""Owed as its users run it: `owed serve` with default settings, on a database and a host of its own."""

import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import psycopg

import owed
from benchmarks.meters import Failed, until, until_quiet
from benchmarks.rig import environment, running, worker
from owed.jobfile import JobFile
from owed.jobs import JobDefinition
from owed.settings import CONSOLE_FILE, Settings
from owed_cli.running.services import SERVICES
from owed_infra.scratch import scratch_database, scratch_vhost

OWED = str(Path(sys.executable).with_name("owed"))
AGENT = "worker"
CONCURRENCY = 1_000
SELDOM = "0 0 29 2 *"
_JOBS_PER_FILE = 10_000
_COMMAND_SECONDS = 600
_SUBSCRIBING_SECONDS = 30


def job(schedule, **keys):
    """A job for the no-op handler, unless the keys say otherwise."""
    action = {} if keys.keys() & {"command", "destinations"} else {"agent": AGENT, "handler": "work"}
    return {"schedule": schedule, **action, **keys}


def many(count, definition, prefix="job"):
    return {f"{prefix}-{number}": definition for number in range(count)}


def job_files(jobs, owner="bench"):
    """The jobs, checked, in files small enough for one request each."""
    distinct = {id(definition): definition for definition in jobs.values()}
    checked = {key: JobDefinition.model_validate(definition) for key, definition in distinct.items()}
    named = [(name, checked[id(definition)]) for name, definition in jobs.items()]
    for start in range(0, len(named), _JOBS_PER_FILE):
        yield JobFile(owner, dict(named[start : start + _JOBS_PER_FILE]))


class Installation:
    def __init__(self, rig, exits, database_url):
        self.rig, self._exits = rig, exits
        self.home = Path(exits.enter_context(TemporaryDirectory(prefix="owed-bench-")))
        broker_url = exits.enter_context(scratch_vhost(rig.servers))
        self.settings = Settings(home=self.home, database_url=database_url, broker_url=broker_url)
        self.variables = environment(
            OWED_HOME=str(self.home),
            OWED_DATABASE_URL=database_url,
            OWED_BROKER_URL=broker_url,
            OWED_BROKER_MANAGEMENT_URL=rig.servers.management_url,
            OWED_LOG_LEVEL="warning",
        )
        self.database = exits.enter_context(psycopg.connect(database_url, autocommit=True))
        self.services, self.agents, self.client = {}, {}, None

    def launch(self):
        self._serve = self._exits.enter_context(running([OWED, "serve"], self.variables))

    def until_ready(self):
        def has_console():
            if self._serve.poll() is not None:
                raise Failed("`owed serve` ended")
            return (self.home / CONSOLE_FILE).exists()

        until(has_console, "the console")
        self.client = self._exits.enter_context(owed.Client(settings=self.settings))
        until(self._ledger_answers, "the ledger")
        children = {child.cmdline()[-1]: child for child in psutil.Process(self._serve.pid).children()}
        self.services = {name: children[name] for name in SERVICES}
        self.supervisor = psutil.Process(self._serve.pid)
        self.until_quiet()

    def _ledger_answers(self):
        try:
            return self.client.remove("nothing", missing_ok=True, dry_run=True)
        except (owed.errors.Unavailable, owed.errors.NotFound):
            return None

    def start_worker(self, module, *arguments):
        return self._exits.enter_context(worker(module, *arguments, variables=self.variables))

    def start_agents(self, *groups, concurrency=CONCURRENCY):
        """One process for each list of names."""
        workers = [self.start_worker("agents", concurrency, *names) for names in groups]
        for names, each in zip(groups, workers, strict=True):
            self.agents[f"agent {names[0]}"] = each.process
        self._until_present({name for names in groups for name in names})
        return workers

    def start_subscriber(self):
        self.apply({"dormant": job(SELDOM)})  # An event, by which the subscriber shows that it is reading.
        subscriber = self.start_worker("subscriber")
        self.agents["subscriber"] = subscriber.process
        if not subscriber.ask("wait", 1, _SUBSCRIBING_SECONDS):
            raise Failed("the subscriber saw no event")
        return subscriber

    def start_command_agent(self, name, concurrency):
        command = [OWED, "agent", "run", name, "--concurrency", str(concurrency)]
        process = self._exits.enter_context(running(command, self.variables))
        self.agents[f"agent {name}"] = psutil.Process(process.pid)
        self._until_present({name})

    def _until_present(self, names):
        query = "SELECT count(DISTINCT agent) FROM owed.presence WHERE agent = ANY(%s) AND NOT gone"
        until(lambda: self.value(query, list(names)) == len(names), "the agents")

    def apply(self, jobs):
        for file in job_files(jobs):
            self.client.apply(file, effective="now")

    def processes(self):
        return self.services | self.agents

    def until_quiet(self):
        until_quiet(self.processes().values())

    def value(self, query, *parameters):
        return self.database.execute(query, parameters or None).fetchone()[0]

    def command(self, *arguments, may_exit=(0,)):
        """Run `owed` as a user would."""
        done = subprocess.run(
            [OWED, *map(str, arguments)],
            env=self.variables,
            capture_output=True,
            text=True,
            timeout=_COMMAND_SECONDS,
        )
        if done.returncode not in may_exit:
            raise Failed(f"`owed {' '.join(map(str, arguments))}` failed: {done.stderr.strip()}")
        return done.stdout


@contextmanager
def installed(rig, database=None, *, serve=True):
    """`database` is a context manager that gives a database's URL. The default is an empty one."""
    with ExitStack() as exits:
        installation = Installation(
            rig, exits, exits.enter_context(database or scratch_database(rig.servers))
        )
        if serve:
            installation.launch()
            installation.until_ready()
        yield installation
