"""One process of the site: started, signalled and listened to."""

import signal
import subprocess
import threading
import time
from contextlib import contextmanager
from pathlib import Path

_ROOT = Path(__file__).parents[2]
_LEADING = ("ledger: keeping the books", "dispatcher: sending offers")
_STANDING_BY = ("ledger: standing by", "dispatcher: standing by")
_SERVING = (*_LEADING, *_STANDING_BY, "watching the time", "listening at", "trying again")


class Process:
    def __init__(self, name, command, environment, folder):
        self.name, self.log = name, folder / f"{name}.log"
        self.unasked_exits = 0
        self._command, self._environment = command, environment
        self._turn = threading.Lock()
        self._child = None
        self._forget()

    def _forget(self):
        self.led_at = 0.0
        """When this life last took the lead."""
        self.standing_by = False
        # `owed serve` refuses to start while a server is down. Nothing else may ever end by itself.
        self.serving = "serve" not in self._command

    def start(self):
        with self._turn:
            self._spawn()

    def kill(self):
        with self._turn:
            if child := self._child:
                self._child = None
                child.kill()
                child.wait()
                self._forget()

    def revive(self):
        """What systemd would do."""
        with self._turn:
            if self._child and self._child.poll() is not None:
                self.unasked_exits += self.serving
                self._spawn()

    @contextmanager
    def frozen(self):
        child = self._child
        child.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            child.send_signal(signal.SIGCONT)

    def _spawn(self):
        self._forget()
        self._child = subprocess.Popen(
            self._command,
            env=self._environment,
            cwd=_ROOT,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        threading.Thread(target=self._listen, args=[self._child], daemon=True).start()

    def _listen(self, child):
        with child.stdout, self.log.open("a", buffering=1) as log:
            for line in child.stdout:
                log.write(line)
                if child is not self._child:
                    continue
                self.serving |= any(words in line for words in _SERVING)
                if any(words in line for words in _LEADING):
                    self.led_at, self.standing_by = time.monotonic(), False
                self.standing_by |= any(words in line for words in _STANDING_BY)
