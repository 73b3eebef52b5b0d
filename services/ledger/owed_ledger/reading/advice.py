"""What to do next about a destination's periods, as a command to paste."""

import shlex
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from owed.errors import Invalid
from owed.instants import format_instant
from owed.states import NEXT_ACTIONS, State
from owed_ledger.model.catalogue import Place, period_bounds

# Only a person knows which is true, so pasting this unedited is a usage error and records neither.
_FINDINGS = " [--found REF | --not-found]"


@dataclass(frozen=True, slots=True)
class Advice:
    place: Place
    now: datetime

    def settle(self, state: State, first: datetime, last: datetime) -> str | None:
        """The next action for the periods in that state from `first` through `last`."""
        match NEXT_ACTIONS.get(state):
            case "check services":
                return "owed doctor"
            case "run" | "decide" if first == last:
                return self._on_job("run", self._name(first))
            case "run" | "decide":
                return self._on_job("plan create", "--from", self._name(first))
            case "reconcile":
                which = [self._name(first)]
                if first != last:
                    end = format_instant(last + timedelta(seconds=1))
                    which = ["--from", *which, "--to", end, "--state", state]
                _, delivery = self.place.job.delivery(self.place.destination, self.now)
                return self._on_job("reconcile", *which) + ("" if delivery.reconcile else _FINDINGS)
        return None

    def look_into(self, state: State, reason: str | None, period: datetime) -> str:
        """Where to find out why a run is slow or a period was skipped."""
        if state == "pending" or reason == "no_agent":
            return self._in_workspace("agent", "list")
        return self._on_job("logs" if state == "claimed" else "show", self._name(period))

    def _name(self, period: datetime) -> str:
        job = self.place.job
        day = str(period.astimezone(job.zone).date())
        with suppress(Invalid):  # The day has other periods too.
            start, end = period_bounds(job, day)
            if start == period < end:
                return day
        return format_instant(period)

    def _on_job(self, command: str, *arguments: str) -> str:
        job, destination = self.place
        which = ["-d", destination] if len(job.slots) > 1 else []
        return self._in_workspace(*command.split(), job.name, *arguments, *which)

    def _in_workspace(self, *words: str) -> str:
        workspace = self.place.job.workspace
        return shlex.join(["owed", *words, *(["--workspace", workspace] if workspace != "default" else [])])
