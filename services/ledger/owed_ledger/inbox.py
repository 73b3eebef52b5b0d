"""What has arrived for the ledger: checked, and handed over in batches with the urgent first."""

import time
from collections import deque
from collections.abc import Sized
from dataclasses import dataclass, field, replace

from pydantic import ValidationError

from owed.broker.topology import agent_of
from owed.commands import MOST_COMMAND_BYTES
from owed.envelope import Envelope
from owed.fields import check_name
from owed.jobs import STORED
from owed.protocol import AGENT_CODEC, MOST_MESSAGE_BYTES, TICK_CODEC, AgentMessage, Tick
from owed_ledger.decisions.slot import Sender
from owed_ledger.store.notes import Unusable

BATCH_RUNS = 1_000
"""About how many runs one commit takes from each line. More would keep an urgent job waiting."""
_FEW_RUNS = 20
_REPORT_PATIENCE_SECONDS = 1.5
"""Less than an agent waits before it sends a report again."""


@dataclass(slots=True)
class FromAgent:
    sender: Sender
    message: AgentMessage


Letter = Tick | FromAgent | Envelope


@dataclass(slots=True)
class Batch:
    letters: list[Letter] = field(default_factory=list)
    unusable: list[Unusable] = field(default_factory=list)


class Inbox:
    def __init__(self) -> None:
        self._small: deque[tuple[Letter, int]] = deque()
        self._ticks: deque[tuple[Letter, int]] = deque()
        self._claims: deque[tuple[Letter, int]] = deque()
        """Apart from the ticks, so that agents are at work while the rest of a burst is being offered."""
        self._reports: deque[tuple[FromAgent, float]] = deque()
        self._unusable: list[Unusable] = []

    def __len__(self) -> int:
        lines: tuple[Sized, ...] = (self._small, self._ticks, self._claims, self._reports, self._unusable)
        return sum(map(len, lines))

    def put_tick(self, body: bytes, _: str) -> None:
        try:
            tick = TICK_CODEC.decode(_within(body, MOST_MESSAGE_BYTES))
        except ValueError as error:
            self._set_aside(None, "ticks", body, error)
        else:
            self._put(tick, len(tick.jobs))

    def put_command(self, body: bytes, _: str) -> None:
        try:
            # Only the console can publish here, and it has checked the schedules.
            self._put(Envelope.model_validate_json(_within(body, MOST_COMMAND_BYTES), context=STORED), 1)
        except ValueError as error:
            self._set_aside(None, "commands", body, error)

    def put_from_agent(self, body: bytes, routing_key: str) -> None:
        workspace, source = None, "agents"
        try:
            workspace, agent = map(check_name, agent_of(routing_key))
            source = f"agent {agent}"
            message = AGENT_CODEC.decode(_within(body, MOST_MESSAGE_BYTES))
        except ValueError as error:
            self._set_aside(workspace, source, body, error)
            return
        sender = Sender(workspace, agent, message.instance)
        if len(message.reports) > _FEW_RUNS:
            # Work that has not started goes ahead of work that is done, whose reports are safe on disk.
            done = AgentMessage(message.instance, outputs=message.outputs, reports=message.reports)
            self._reports.append((FromAgent(sender, done), time.monotonic()))
            message = replace(message, outputs=[], reports=[])
        if message != AgentMessage(message.instance):
            self._put(FromAgent(sender, message), len(message.claims) + len(message.reports))

    def put_doubtful(self, body: bytes, cause: str) -> None:
        self._set_aside(None, "broker", body, ValueError(cause))

    def take(self) -> Batch:
        batch, runs = Batch(unusable=self._unusable), 0
        self._unusable = []
        for line in (self._small, self._claims, self._ticks):
            room = runs + BATCH_RUNS
            while line and runs < room:
                letter, size = line.popleft()
                batch.letters.append(letter)
                runs += size
        waited_out = time.monotonic() - _REPORT_PATIENCE_SECONDS
        urgent, reports = runs > _FEW_RUNS, 0
        while self._reports and reports < BATCH_RUNS and (not urgent or self._reports[0][1] < waited_out):
            done, _ = self._reports.popleft()
            batch.letters.insert(0, done)
            reports += len(done.message.reports)
        return batch

    def _put(self, letter: Letter, runs: int) -> None:
        large = self._ticks if isinstance(letter, Tick) else self._claims
        (self._small if runs <= _FEW_RUNS else large).append((letter, runs))

    def _set_aside(self, workspace: str | None, source: str, body: bytes, error: ValueError) -> None:
        cause = str(error)
        if isinstance(error, ValidationError):
            first = error.errors(include_input=False)[0]
            cause = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
        self._unusable.append(
            Unusable(workspace, source, ascii(cause)[1:-1][:500], len(body), repr(body[:300])[2:-1])
        )


def _within(body: bytes, most_bytes: int) -> bytes:
    if len(body) > most_bytes:
        raise ValueError(f"it is larger than {most_bytes // 2**20} MiB")
    return body
