"""Drives the installed `owed` executable, as a user's shell would."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

import psutil

from owed_infra.processes import is_alive

BIN = Path(sys.executable).parent
PROJECT = Path(__file__).parents[2]
PATIENCE_SECONDS = 90


class Owed:
    def __init__(self, home, executable=BIN / "owed", **variables):
        self.home, self.executable = home, executable
        # Without bytecode, each start would compile every library again.
        unwanted = ("OWED_", "PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED", "PYTHONPATH")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(unwanted)}
        self.env = {**inherited, "OWED_HOME": str(home), **variables}

    def __call__(self, *arguments, exits=0, **variables):
        done = subprocess.run(
            [self.executable, *map(str, arguments)],
            env={**self.env, **variables},
            cwd=self.home.parent,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == exits, done.stdout + done.stderr
        return done

    def json(self, *arguments, **options):
        return [json.loads(line) for line in self(*arguments, "--json", **options).stdout.splitlines()]

    def refusal(self, *arguments, **variables):
        """The one line that a failing command prints."""
        done = self(*arguments, exits=1, **variables)
        assert not done.stdout
        [message] = done.stderr.splitlines()
        return message

    @contextmanager
    def started(self, *arguments, **variables):
        """A command that runs on, in a process group of its own as under a terminal."""
        with NamedTemporaryFile(dir=self.home.parent) as log:
            process = subprocess.Popen(
                [self.executable, *map(str, arguments)],
                env={**self.env, **variables},
                cwd=self.home.parent,
                stdout=log,
                stderr=log,
                start_new_session=True,
                # A suite that runs in the background would pass on its own deafness to Ctrl-C.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
            running = Running(process, Path(log.name))
            try:
                yield running
            finally:
                print(running.output)
                running.end()

    def processes(self):
        """Every living process that was given this home, whoever its parent is by now."""
        found = []
        for process in psutil.process_iter(["cwd", "cmdline", "environ"]):
            places = [process.info["cwd"], *(process.info["cmdline"] or [])]
            places += [(process.info["environ"] or {}).get(name) for name in ("HOME", "OWED_HOME")]
            if any(str(self.home) in place for place in places if place) and is_alive(process):
                found.append(process)
        return [process for process in found if process.pid != os.getpid()]


class Running:
    def __init__(self, process, log):
        self.process, self._log = process, log

    @property
    def output(self):
        return self._log.read_text()

    def until_printed(self, *words):
        """The first line that holds all of the words."""

        def line():
            ended = self.process.poll() is not None
            lines = [line for line in self.output.splitlines() if all(word in line for word in words)]
            assert lines or not ended, f"it exited with {self.process.returncode}"
            return lines

        return eventually(line)[0]

    def children(self):
        """The services, by name."""
        return {child.cmdline()[-1]: child for child in psutil.Process(self.process.pid).children()}

    def signal(self, number):
        os.killpg(self.process.pid, number)

    def exit_code(self):
        return self.process.wait(PATIENCE_SECONDS)

    def end(self):
        if self.process.poll() is None:
            self.signal(signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(30)
            self.process.kill()


def eventually(look):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return found


def job_file(folder, name="jobs.yaml", **jobs):
    path = folder / name
    path.write_text(json.dumps({"jobs": jobs}))
    return path
