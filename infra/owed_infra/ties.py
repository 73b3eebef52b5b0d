"""Servers that must not outlive the process that started them, and the watcher that sees to it."""

import sys
from pathlib import Path

import psutil
from pydantic import BaseModel, TypeAdapter

from owed.files import write_private
from owed_infra.processes import is_alive, kill_all, mark_of, marked, spawn


class Owner(BaseModel, frozen=True):
    """A process. Its start time tells it from a later one with the same pid."""

    pid: int
    started: float

    @classmethod
    def of(cls, process: psutil.Process) -> "Owner":
        # Linux counts from the boot, whose own date moves whenever the clock is set.
        origin = psutil.boot_time() if sys.platform == "linux" else 0
        return cls(pid=process.pid, started=round(process.create_time() - origin, 2))

    def is_alive(self) -> bool:
        try:
            process = psutil.Process(self.pid)
            return is_alive(process) and Owner.of(process) == self
        except psutil.Error:
            return False


OWNERS = TypeAdapter(dict[str, Owner])


class Ties:
    """The owner of each tied server, by the server's title. Change it only under the stack's lock."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file = folder / "ties.json"
        self._mark = mark_of(self._file)

    def read(self) -> dict[str, Owner]:
        return OWNERS.validate_json(self._file.read_bytes()) if self._file.exists() else {}

    def replace(self, owners: dict[str, Owner]) -> None:
        """Record the owners, and leave a watcher running if there are any."""
        previous = marked(self._mark)
        if owners:
            recorded = OWNERS.dump_json(owners).decode()
            write_private(self._file, recorded)
            # It is told the owners, so that it can do its work even if the home has been deleted.
            arguments = [str(self._folder.parent), recorded, self._mark]
            command = [sys.executable, "-P", "-m", "owed_infra.watcher", *arguments]
            spawn(command, self._folder / "watcher.log")
        else:
            self._file.unlink(missing_ok=True)
        kill_all(previous)  # Last, because the caller may be the previous watcher.
