"""The outside world: the effects that really happened, whatever the ledger believes."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from owed.commands import Reconcile
from owed.states import STAGE_RANKS
from tests.simulation.world import Violation


@dataclass
class Licence:
    """One granted attempt. Times are the ledger's."""

    number: int
    granted_at: datetime
    heard_at: datetime
    repeatable_until: datetime
    over: bool = False


def key_of(grant):
    return grant.job, grant.destination, grant.period


def key_named(command):
    return command.job, command.destination, datetime.fromisoformat(command.period)


class Provider:
    def __init__(self):
        self.licences = defaultdict(dict)
        """By obligation, then by claim."""
        self.effects = defaultdict(list)
        self.stages = {}
        self.may_act = set()
        """The claims whose process may yet have an effect."""

    def take(self, grant, stage):
        key = key_of(grant)
        if not (licence := self.licences[key].get(grant.claim)):
            raise Violation("work starts only after its claim is committed", key)
        if key in self.stages and not self.effects[key]:
            raise Violation("no effect repeats", f"{key} had been done by hand")
        for other in self.effects[key]:
            first, second = sorted((other, licence), key=lambda each: each.number)
            if first is second or second.granted_at >= first.repeatable_until:
                raise Violation("no effect repeats", f"{key}: attempts {first.number} and {second.number}")
        self.effects[key].append(licence)
        self.stages[key] = max(stage, self.stages.get(key), key=STAGE_RANKS.get)

    def stage_of(self, grant):
        return self.stages.get(key_of(grant))

    def bears_out(self, command):
        """A person states only what is true when it is recorded. One who finds nothing may do it by hand."""
        if not isinstance(command, Reconcile) or not command.finding:
            return True
        key = key_named(command)
        if key in self.stages:
            return command.finding == "found" and STAGE_RANKS[command.stage] <= STAGE_RANKS[self.stages[key]]
        return self.may_act.isdisjoint(self.licences[key])
