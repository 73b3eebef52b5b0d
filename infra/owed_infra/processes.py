"""Detached processes, found again by a mark in their command line.

A pid file would lie after a crash or a reboot, when its number may belong to anybody. A mark cannot.
"""

import hashlib
import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

POLL_SECONDS = 0.05
KILL_SECONDS = 10


def mark_of(folder: Path) -> str:
    # The root's device tells this path from the same path inside a container, whose processes we may see.
    place = b"%d %b" % (os.stat("/").st_dev, bytes(folder))
    return f"owed-{hashlib.sha256(place).hexdigest()[:16]}"


def spawn(command: Sequence[str | Path], log: Path, **options: Any) -> subprocess.Popen[bytes]:
    """Start a process in a session of its own, out of reach of the terminal's Ctrl-C."""
    options.setdefault("stdin", subprocess.DEVNULL)
    with log.open("ab") as output:
        process = subprocess.Popen(
            command, stdout=output, stderr=output, start_new_session=True, umask=0o077, **options
        )
    threading.Thread(target=process.wait, name="reaper", daemon=True).start()
    return process


def marked(mark: str) -> list[psutil.Process]:
    """The session leaders that carry the mark. Each of PostgreSQL's children is one."""
    found = []
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            if os.getsid(pid) == pid and mark in " ".join((process := psutil.Process(pid)).cmdline()):
                found.append(process)
    return found


def is_alive(process: psutil.Process) -> bool:
    try:
        # A process reads as a zombie while its other threads, which still hold its ports, are ending.
        return process.is_running() and (
            process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
        )
    except psutil.Error:
        return False


def family_of(leaders: Sequence[psutil.Process]) -> list[psutil.Process]:
    family = set(leaders)
    for leader in leaders:
        with suppress(psutil.NoSuchProcess):
            family.update(leader.children(recursive=True))
    return list(family)


def send(processes: Sequence[psutil.Process], number: signal.Signals) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def kill_all(processes: Sequence[psutil.Process]) -> None:
    send(processes, signal.SIGKILL)
    wait_until(lambda: not any(map(is_alive, processes)), KILL_SECONDS)


def wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(POLL_SECONDS)
    return True
