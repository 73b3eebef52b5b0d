"""Holds the ledger to its promise, trusting only the provider's effects and the almanac's calendars."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from owed import commands
from owed.events import PeriodCompleted, PeriodDisposed, RunClaimed, RunOffered, RunQueued
from owed.instants import EARLIEST, LATEST, TICK
from owed.protocol import LEASE_SECONDS
from owed.results import Failure
from owed.states import STAGE_RANKS
from tests.simulation.almanac import Almanac
from tests.simulation.provider import Licence, Provider, key_named, key_of
from tests.simulation.world import Violation, seconds

_LEASE = seconds(LEASE_SECONDS)
_CLOSING_RULES = ("policy:expire_after", "policy:supersede")
_STATE_AFTER = {
    RunQueued: "waiting",
    RunOffered: "pending",
    RunClaimed: "claimed",
    PeriodCompleted: "completed",
}


@dataclass
class Turn:
    """One letter of a committed batch, with what came of it."""

    events: list = ()
    command: object = None
    result: object = None
    sender: object = None
    message: object = None
    grants: list = ()


class Checker:
    def __init__(self, database, tally):
        self.almanac, self.provider = Almanac(), Provider()
        self._database, self._tally = database, tally
        self._keys, self._licences, self._holders = {}, {}, {}
        self._vouched, self._required, self._content = set(), {}, {}
        self._asked, self._plans = defaultdict(list), {}
        self._shortest_limit = timedelta(days=365)

    def witness(self, now, turn):
        if turn.command and not isinstance(turn.result, Failure):
            self._tally["commands carried out" if turn.result else "further steps", turn.command.type] += 1
            self.almanac.note(now, turn.command)
            self._obeyed(now, turn.command, turn.result)
        if turn.message:
            self._heard(now, turn.message, turn.grants)
        # Within one letter, reports are taken before claims.
        for event in turn.events:
            if state := _STATE_AFTER.get(type(event)) or getattr(event, "state", None):
                self._tally["states reached", state] += 1
            if isinstance(event, PeriodCompleted):
                self._completed(event)
            elif isinstance(event, PeriodDisposed) and event.by in _CLOSING_RULES:
                self._closed_by_rule(now, event)
        for grant in turn.grants:
            self._keys[grant.claim] = key_of(grant)
            if not grant.reconcile and grant.claim not in self._licences:
                self._check_permitted(now, turn.sender, grant)
                self._license(now, grant)

    def _obeyed(self, now, command, result):
        match command:
            case commands.Recover():
                self._asked[command.job].append(_range(command, now))
            case commands.CreatePlan() if result:
                self._plans[result.id] = command.job, _range(command, now)
            case commands.ReleasePlan():
                job, asked = self._plans[command.plan]
                self._asked[job].append(asked)
            case commands.ReplaceContent():
                self._content[key_named(command)] = command.content_version
            case commands.SetWorkspace() if command.run_time_limit:
                self._shortest_limit = min(self._shortest_limit, command.run_time_limit)
            case commands.Reconcile(finding="not_found"):
                self._vouched.discard(key_named(command))
            case commands.Reconcile(finding="found"):
                key = key_named(command)
                self._vouched.add(key)
                self.provider.stages.setdefault(key, "visible" if command.stage == "visible" else "accepted")
                if not self.provider.licences[key] and (how := self.almanac.delivery(*key[:2], now)):
                    self._required[key] = how.complete_at

    def _heard(self, now, message, grants):
        for claim in (*message.renewals, *grants):
            if licence := self._licences.get(claim.claim):
                licence.over |= now >= licence.heard_at + _LEASE
                licence.heard_at = now
        for report in message.reports:
            if licence := self._licences.get(report.claim):
                licence.over = True
            if report.outcome in ("succeeded", "found"):
                self._vouched.add(self._keys[report.claim])

    def restarted(self, now):
        """A new ledger counts each lease from its own time, which may be behind the last one's."""
        for licence in self._holders.values():
            licence.heard_at = min(licence.heard_at, now)

    def _completed(self, event):
        key = self._key_of(event)
        if key not in self._vouched:
            raise Violation("no completion without a report", key)
        confirmed, real = STAGE_RANKS[event.stage], STAGE_RANKS[self.provider.stages.get(key, "ran")]
        if not STAGE_RANKS[self._required.get(key)] <= confirmed <= real:
            raise Violation("completed at the required stage, truly reached", f"{key} at {event.stage}")

    def _closed_by_rule(self, now, event):
        job, _, period = key = self._key_of(event)
        rules = self.almanac.definition_at(job, now + TICK)
        if not rules:  # The job has been removed, or has not begun.
            return
        if event.state == "expired":
            stated = rules.expire_after and (event.last or period) + rules.expire_after <= now
        else:
            later = (*key[:2], event.superseded_by)
            stated = (
                rules.supersede and (event.last or period) < event.superseded_by and later in self._vouched
            )
        if not stated:
            raise Violation("only a job's stated rules close a debt", f"{key} was {event.state}")

    def _key_of(self, event):
        record = self._database.aggregates[event.originator_id]
        return *self._database.places[record.slot], record.period

    def _check_permitted(self, now, sender, grant):
        job, destination, period = key = key_of(grant)
        almanac, manual = self.almanac, bool(period.microsecond)
        asked = manual or any(start <= period < end for start, end in self._asked[job])
        if almanac.halted(job, now + TICK):
            raise Violation("nothing is claimed during a halt", key)
        if almanac.halted(job, period) and not asked:
            raise Violation("nothing of a halt runs unasked", key)
        if not manual and not (asked and period < almanac.began(job)):
            if period > now or not almanac.periods(job, destination, period, period + TICK):
                raise Violation("only periods that have come run", key)
            content = self._content.get(key, almanac.definition_at(job, period).content_version)
            if grant.content_version != content:
                raise Violation("a period keeps its content", f"{key}: {grant.content_version} != {content}")
        how = almanac.delivery(job, destination, now)
        if how and (how.agent, how.handler) != (sender.agent, grant.handler):
            raise Violation("today's agent and handler deliver", f"{key}: {sender.agent}, {grant.handler}")
        holder = self._holders.get((job, destination))
        if holder and not holder.over:
            lapses_at = min(holder.heard_at, holder.granted_at + self._shortest_limit) + _LEASE
            if now < lapses_at:
                raise Violation("one run per slot", f"{key} while attempt {holder.number} holds its lease")

    def _license(self, now, grant):
        key = key_of(grant)
        # What has never been in force is run by hand or as a backfill, as it was first written.
        how = self.almanac.delivery(*key[:2], now) or self.almanac.drafts[grant.handler]
        window = how.idempotent
        until = now + window if isinstance(window, timedelta) else LATEST if window else EARLIEST
        licence = Licence(len(self._licences) + 1, now, now, until)
        self._licences[grant.claim] = self._holders[key[:2]] = licence
        self.provider.licences[key][grant.claim], self._required[key] = licence, how.complete_at
        self._tally["attempts", grant.trigger] += 1


def _range(command, now):
    if period := getattr(command, "period", None):
        return datetime.fromisoformat(period), datetime.fromisoformat(period) + TICK
    return datetime.fromisoformat(command.start), min(datetime.fromisoformat(command.end), now + TICK)
