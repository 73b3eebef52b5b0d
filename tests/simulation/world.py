"""Virtual time, an unreliable network, and processes that can crash or freeze. One seed decides it all."""

from collections import Counter
from datetime import timedelta
from heapq import heappop, heappush
from itertools import count
from random import Random

from tests.decisions.desk import START

_MOST_STEPS = 200_000


class Violation(Exception):
    """A broken promise. `rule` says which."""

    def __init__(self, rule, detail):
        super().__init__(f"{rule}: {detail}")
        self.rule = rule


def seconds(amount):
    return timedelta(seconds=amount)


class World:
    def __init__(self, seed):
        self.random, self.tally, self.now = Random(seed), Counter(), START
        self.calm = False
        """True once the faults have ceased."""
        self._mishap_rate = self.pick(0, 0.02, 0.05, 0.15)
        self._coming, self._order = [], count()

    def pick(self, *choices):
        return choices[int(self.random.random() * len(choices))]

    def chance(self, probability):
        return self.random.random() < probability

    def fault(self, kind, probability=1):
        """Whether this fault strikes now."""
        strikes = not self.calm and self.chance(probability)
        if strikes:
            self.tally["faults", kind] += 1
        return strikes

    def at(self, instant, action, *arguments):
        heappush(self._coming, (max(instant, self.now), next(self._order), action, arguments))

    def after(self, delay_seconds, action, *arguments):
        self.at(self.now + seconds(delay_seconds), action, *arguments)

    def send(self, receive, *message):
        """Deliver once, twice or never. Delays differ, so messages overtake one another."""
        if self.fault("message lost", self._mishap_rate):
            return
        for _ in range(1 + self.fault("message repeated", self._mishap_rate)):
            late = self.fault("message delayed", self._mishap_rate)
            self.after(self.pick(1, 5, 20, 35, 70) if late else self.pick(0, 0.01, 0.2), receive, *message)

    def run_for(self, span_seconds):
        end = self.now + seconds(span_seconds)
        for _ in range(_MOST_STEPS):
            if not self._coming or self._coming[0][0] > end:
                self.now = end
                return
            self.now, _, action, arguments = heappop(self._coming)
            action(*arguments)
        raise Violation("no busy loop", f"time stands still at {self.now}")


class Process:
    """`start` builds all that it holds in memory, and `step` is one turn of its loop."""

    kind: str

    def __init__(self, world):
        self.world, self.up = world, False
        self.clock_error, self.frozen_until = timedelta(0), START
        self._life, self._wake_at = 0, None

    @property
    def clock(self):
        return self.world.now + self.clock_error

    def boot(self):
        if not self.up:
            self.up, self.frozen_until = True, START
            self.start()
            self.wake()

    def crash(self):
        self.up, self._wake_at = False, None
        self._life += 1

    def later(self, delay_seconds, action, *arguments):
        """A crash cancels this, and a freeze puts it off."""
        self.world.after(delay_seconds, self._resume, self._life, action, arguments)

    def wake(self, delay=timedelta(0)):
        """Step after this long, unless a step comes sooner."""
        instant = self.world.now + max(delay, timedelta(0))
        if self.up and (self._wake_at is None or instant < self._wake_at):
            self._wake_at = instant
            self.world.at(instant, self._resume, self._life, self._step_if_due, (instant,))

    def _step_if_due(self, instant):
        if instant == self._wake_at:
            self._wake_at = None
            self.step()

    def _resume(self, life, action, arguments):
        if life != self._life or not self.up:
            return
        if self.world.now < self.frozen_until:
            self.world.at(self.frozen_until, self._resume, life, action, arguments)
        else:
            action(*arguments)
