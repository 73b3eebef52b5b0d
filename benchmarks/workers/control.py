"""What every worker shares: the no-op handler's notes, and orders read as JSON lines."""

import json
import os
import sys
import threading
import time
from datetime import datetime


class Starts:
    """When each handler started. It is all in memory, and nothing is sent while a burst lasts."""

    def __init__(self):
        self._notes, self._expected, self._reached = [], sys.maxsize, threading.Event()

    def note(self, key):
        self._notes.append((key, time.time()))
        if len(self._notes) >= self._expected:
            self._reached.set()

    def wait(self, count, seconds):
        self._reached.clear()
        self._expected = count
        if len(self._notes) < count:
            self._reached.wait(seconds)
        self._expected = sys.maxsize
        return len(self._notes)

    def take(self):
        taken = self._notes[:]
        del self._notes[: len(taken)]
        return taken


starts = Starts()


def obey(**orders):
    """Answer each order on standard output, and end when the benchmark does, however it ends."""
    orders |= {"wait": starts.wait, "take": starts.take}
    for line in sys.stdin:
        name, arguments = json.loads(line)
        print(json.dumps(orders[name](*arguments), default=datetime.timestamp), flush=True)
    os._exit(0)


def obey_in_background(**orders):
    threading.Thread(target=obey, kwargs=orders, daemon=True).start()


def hourly_at(due):
    """The second and the minute of an instant. Hourly, so that no second period falls inside a burst."""
    moment = time.gmtime(due)
    return moment.tm_sec, moment.tm_min
