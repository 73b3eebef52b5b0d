"""What the local servers have in common: a private folder, lasting ports and secret, a start and a stop."""

import os
import re
import secrets
import signal
import subprocess
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import psutil
from pydantic import BaseModel, Field, ValidationError

from owed.errors import Unavailable
from owed.files import write_private
from owed_infra.ports import free_port, is_free
from owed_infra.processes import family_of, is_alive, kill_all, mark_of, marked, send, wait_until

START_SECONDS = 150
STOP_SECONDS = 30
ABORT_SECONDS = 2
CAUSE_CHARACTERS = 400
LAST_LINE = r"(?m)^(.+)\s*\Z"
SECRET = r"[0-9a-f]{64}"


class Access(BaseModel):
    """How to reach a server. It lasts from one start to the next."""

    password: str = Field(default_factory=secrets.token_hex, repr=False)
    cookie: str = Field(default_factory=secrets.token_hex, repr=False)
    ports: dict[str, int] = {}


@dataclass(frozen=True)
class Program:
    """One of a server's own tools, with the environment that points it at that server."""

    command: tuple[str, ...]
    environment: dict[str, str]

    def __repr__(self) -> str:
        return f"Program({self.command})"  # The environment may hold a password.

    def run(self, *arguments: str | Path, timeout_seconds: float = 120) -> str:
        """Run it to its end and return what it printed."""
        done = subprocess.run(
            [*self.command, *arguments],
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout_seconds,
        )
        if done.returncode != 0:
            raise Unavailable(f"{Path(self.command[-1]).name} failed: {(done.stderr or done.stdout).strip()}")
        return done.stdout


def plain_environment(programs: Path) -> dict[str, str]:
    """Nothing is inherited: the caller's PG*, ERL_* and RABBITMQ_* are meant for other servers."""
    return {"PATH": f"{programs / 'bin'}{os.pathsep}{os.defpath}", "LANG": "C.UTF-8"}


class Server(ABC):
    title: ClassVar[str]
    port_names: ClassVar[tuple[str, ...]]
    main_process_name: ClassVar[str]
    stop_signal: ClassVar[signal.Signals] = signal.SIGTERM
    cause_pattern: ClassVar[str] = LAST_LINE
    """Finds the causes of a failed start in the log. If it finds none, the last line stands in."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.log = self.folder / "server.log"
        self.mark = mark_of(self.folder)
        self._access_file = self.folder / "access.json"
        self._launched: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def _spawn(self) -> subprocess.Popen[bytes]:
        """Write the configuration and start the main process, with the mark in its command line."""

    @abstractmethod
    def is_ready(self) -> bool:
        """Whether the running server takes connections."""

    @property
    def access(self) -> Access:
        try:
            return Access.model_validate_json(self._access_file.read_bytes())
        except ValidationError:
            raise Unavailable(f"{self._access_file} is damaged: restore it from a backup") from None

    @property
    def pid(self) -> int | None:
        """The main process, if it is running."""
        found = self._main_processes()
        return found[0].pid if found else None

    def processes(self) -> list[psutil.Process]:
        return family_of(marked(self.mark))

    def is_running(self) -> bool:
        # A server whose folder was deleted under it is only a leftover.
        return self.pid is not None and self._access_file.exists()

    def start(self) -> None:
        """Start it unless it is running, and wait until it is ready."""
        start_together([] if self.is_running() else [self])
        self.wait_until_ready()

    def launch(self) -> None:
        """Clear away what a crash left and begin to start, without waiting."""
        self.kill()
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._choose_ports()
        if self.log.exists():
            self.log.replace(self.log.with_suffix(".previous.log"))
        self._launched = self._spawn()

    def wait_until_ready(self) -> None:
        if not wait_until(lambda: self._has_ended() or self.is_ready(), START_SECONDS):
            raise Unavailable(f"{self.title} was not ready after {START_SECONDS} seconds. See {self.log}")
        if self._has_ended():
            raise self._failure()
        self._launched = None

    def stop(self, grace_seconds: float = STOP_SECONDS) -> None:
        """Ask it to stop, and kill whatever is left after the grace."""
        family, main = self.processes(), self._main_processes()
        send(main, self.stop_signal)
        wait_until(lambda: not any(map(is_alive, main)), grace_seconds)
        kill_all(family)
        self.kill()

    def kill(self) -> None:
        """SIGKILL for every one of its processes, as in a crash."""
        family = self.processes()
        if self._launched:
            # Its mark is out of sight for an instant each time one launcher hands over to the next.
            self._launched.kill()
            self._launched = None
        kill_all(family)

    def _main_processes(self) -> list[psutil.Process]:
        """The oldest first: a child that has only just been forked still looks like its parent."""
        started = {}
        for process in marked(self.mark):
            with suppress(psutil.Error, IndexError):  # It has just ended.
                if Path(process.cmdline()[0]).name == self.main_process_name:
                    started[process] = process.create_time()
        return sorted(started, key=started.__getitem__)

    def _has_ended(self) -> bool:
        return self._launched.returncode is not None if self._launched else self.pid is None

    def _choose_ports(self) -> None:
        access = self.access if self._access_file.exists() else Access()
        for name in self.port_names:
            if name not in access.ports or not is_free(access.ports[name]):
                access.ports[name] = free_port(avoiding=access.ports.values())
        write_private(self._access_file, access.model_dump_json())

    def _failure(self) -> Unavailable:
        log = self.log.read_text(errors="replace")
        found = re.findall(self.cause_pattern, log) or re.findall(LAST_LINE, log)
        cause = " ".join("; ".join(found).split()) or "it ended without giving a cause"
        cause = re.sub(SECRET, "***", cause)[:CAUSE_CHARACTERS].rstrip(".")
        return Unavailable(f"{self.title} did not start: {cause}. See {self.log}")


def start_together(servers: list[Server]) -> None:
    """Start them side by side. After a failure or a Ctrl-C, none of them is running."""
    try:
        for server in servers:
            server.launch()
        for server in reversed(servers):
            server.wait_until_ready()
    except BaseException:
        for server in servers:
            server.stop(ABORT_SECONDS)
        raise
