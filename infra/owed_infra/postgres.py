"""A private PostgreSQL."""

import os
import pwd
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

from owed.files import rename_durably
from owed_infra.ports import LOOPBACK
from owed_infra.processes import spawn
from owed_infra.programs import installed_programs
from owed_infra.server import Program, Server, plain_environment

USER = DATABASE = "owed"
ACCOUNT_UNDER_ROOT = "nobody"

FIXED_SETTINGS = {
    "listen_addresses": LOOPBACK,
    "unix_socket_directories": "",  # A socket's path stops at 107 bytes, and a home's does not.
    "fsync": "on",
    "synchronous_commit": "on",
}
# These go into postgresql.conf once, so that the owner can change them.
TUNING = {
    "max_connections": "200",
    "shared_buffers": "256MB",
    "work_mem": "16MB",
    "max_wal_size": "2GB",
    "checkpoint_timeout": "15min",
    "random_page_cost": "1.1",
    "jit": "off",  # Compiling takes longer than any of Owed's queries.
    "log_checkpoints": "off",
    "timezone": "UTC",
    "log_timezone": "UTC",
}


class Postgres(Server):
    title = "PostgreSQL"
    port_names = ("sql",)
    main_process_name = "postgres"
    stop_signal = signal.SIGINT  # The fast shutdown, which does not wait for clients to leave.
    cause_pattern = r"(?:FATAL|PANIC|error): +(.+)"

    @property
    def data(self) -> Path:
        return self.folder / "data"

    @property
    def url(self) -> str:
        access = self.access
        return f"postgresql://{USER}:{access.password}@{LOOPBACK}:{access.ports['sql']}/{DATABASE}"

    def program(self, name: str) -> Program:
        """`psql`, `pg_dump` or another client, set to connect to this server."""
        programs, access = installed_programs(), self.access
        connection = {
            "PGHOST": LOOPBACK,
            "PGPORT": str(access.ports["sql"]),
            "PGUSER": USER,
            "PGPASSWORD": access.password,
            "PGDATABASE": DATABASE,
        }
        return Program((str(programs / "bin" / name),), plain_environment(programs) | connection)

    def is_ready(self) -> bool:
        try:
            return (self.data / "postmaster.pid").read_text().split()[-1:] == ["ready"]
        except FileNotFoundError:
            return False

    def _spawn(self) -> subprocess.Popen[bytes]:
        if not self.data.exists():
            self._create_data()
        # No process of this server is alive, but PostgreSQL would take a reused pid for one.
        (self.data / "postmaster.pid").unlink(missing_ok=True)
        # The cluster's name shows in the title of every child, so orphans carry the mark too.
        settings = FIXED_SETTINGS | {"port": str(self.access.ports["sql"]), "cluster_name": self.mark}
        return self._spawn_in(self.data, "postgres", _as_arguments(settings))

    def _create_data(self) -> None:
        """Build the data folder under another name, so that it exists only when it is whole."""
        draft = self.folder / "data.draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        if os.geteuid() == 0:
            account = pwd.getpwnam(ACCOUNT_UNDER_ROOT)
            os.chown(draft, account.pw_uid, account.pw_gid)
        # The built-in locale sorts the same after any upgrade of the system's libraries.
        text = ["--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        settings = _as_arguments(TUNING | {"cluster_name": self.mark})
        options = [f"--username={USER}", "--auth=reject", "--no-instructions", *text, *settings]
        if self._spawn_in(draft, "initdb", options).wait() != 0:
            raise self._failure()
        (draft / "pg_hba.conf").write_text(f"host all,replication all {LOOPBACK}/32 scram-sha-256\n")

        quietly = _as_arguments({"exit_on_error": "on", "log_min_error_statement": "panic"})
        session = self._spawn_in(draft, "postgres", ["--single", *quietly, "postgres"], stdin=subprocess.PIPE)
        session.communicate(
            f"ALTER ROLE {USER} PASSWORD '{self.access.password}'\nCREATE DATABASE {DATABASE}\n".encode()
        )
        if session.returncode != 0:
            raise self._failure()
        rename_durably(draft, self.data)

    def _spawn_in(
        self, data: Path, name: str, arguments: list[str], **options: Any
    ) -> subprocess.Popen[bytes]:
        programs = installed_programs()
        environment = plain_environment(programs) | {"PGDATA": str(data)}
        if os.geteuid() == 0:
            # PostgreSQL refuses to run as root, and the folders above the data are closed to others.
            # So the process enters its data folder as root, gives root up, and names the folder
            # as "where I am", a path that leads through none of them.
            account = pwd.getpwnam(ACCOUNT_UNDER_ROOT)
            options |= {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
            if sys.platform == "linux":
                environment["PGDATA"] = "/proc/self/cwd"
        command = [str(programs / "bin" / name), *arguments]
        return spawn(command, self.log, cwd=data, env=environment, **options)


def _as_arguments(settings: dict[str, str]) -> list[str]:
    return [word for name, value in settings.items() for word in ("-c", f"{name}={value}")]
