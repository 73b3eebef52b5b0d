"""A restless operator, who asks for anything at any time. The ledger refuses much of it."""

from itertools import count

from owed import commands
from owed.envelope import Envelope
from owed.instants import format_instant
from owed.results import Done
from owed.states import DISPOSED, IN_HAND, NEXT_ACTIONS
from tests.simulation.almanac import STEP_SECONDS
from tests.simulation.world import seconds

JOBS, DESTINATIONS, AGENTS = ("a", "b"), ("site", "mail"), ("north", "south")
FURTHEST_AHEAD_SECONDS = 200
_UNCERTAIN = ("failed", "unknown", "unconfirmed")


class Operator:
    def __init__(self, world, database, ledger):
        self._world, self._database, self._ledger = world, database, ledger
        self._pick, self._ids = world.pick, count()
        habits = [self.edit, self._halt, self._resume, self._resume, self._recover, self._reconcile]
        sundries = [self._dispose, self._reopen, self._content, self._plan, self._sundry]
        # Each seed has its own mix, so that some do a few things often.
        self._habits = habits + sundries + [self._pick(*habits, *sundries)] * 4 + [self._pick(*sundries)] * 4

    def act(self):
        self._meddle(self._pick(*self._habits)())

    def _meddle(self, command):
        if not self._world.calm:
            self.ask(command)

    def ask(self, command):
        envelope = Envelope(
            id=str(next(self._ids)),
            expires=self._ledger.clock + seconds(30),
            workspace="default",
            actor="ada",
            reply_to="0" * 8,
            command=command,
        )
        if isinstance(command, commands.CreatePlan):
            self._world.after(self._pick(1, 1, 20), self._follow_plan, envelope.id)
        self._world.send(self._ledger.receive, envelope)

    def edit(self, job=None):
        pick = self._pick
        definition = {
            "schedule": pick(*STEP_SECONDS),
            "catch_up": pick("off", "once", "every"),
            "review_over": pick(1, 4, 12),
            "order": pick("current_first", "current_first", "oldest_first"),
            "jitter": pick("0s", "0s", "0s", "40s"),
            "expire_after": pick(None, None, "2m", "5m"),
            "supersede": pick(False, False, True),
            "content_version": f"content-{next(self._ids)}",
            "destinations": {name: self._destination() for name in pick(["site"], ["mail"], DESTINATIONS)},
        }
        return commands.ApplyJobs(
            owner="ada",
            jobs={job or pick(*JOBS): definition},
            effective=pick(None, None, "now", self._instant(0, FURTHEST_AHEAD_SECONDS)),
            prune=not job and self._world.chance(0.1),
        )

    def _destination(self):
        pick = self._pick
        return {
            "agent": pick(*AGENTS),
            "handler": f"work-{next(self._ids)}",
            "reconcile": pick(None, "look"),
            "complete_at": pick("ran", "ran", "accepted", "visible"),
            "idempotent": pick(False, False, True, "45s"),
            "retries": pick(0, 1, 2),
            "retry_delay": pick("0s", "5s", "40s"),
            "timeout": pick(None, None, "20s"),
        }

    def _instant(self, from_seconds, to_seconds):
        """On the half minute, so that it often falls on a period."""
        instant = self._ledger.clock + seconds(self._world.random.uniform(from_seconds, to_seconds))
        return format_instant(instant.replace(second=instant.second // 30 * 30, microsecond=0))

    def _period(self, states):
        """One period, in one of these states if there is any."""
        places = self._database.places
        records = [each for slot in places for each in self._database.records(slot) if each.state in states]
        if not records:
            return self._some_period(-200, 0)
        record = self._pick(*records)
        job, destination = places[record.slot]
        inside = record.period + (record.count > 2) * (record.last - record.period) / max(record.count - 1, 1)
        period = format_instant(self._pick(record.period, inside, record.last))
        return {"job": job, "destination": destination, "period": period}

    def _some_period(self, from_seconds, to_seconds):
        period = self._instant(from_seconds, to_seconds)
        return {"job": self._pick(*JOBS), "destination": self._pick(*DESTINATIONS), "period": period}

    def _range(self):
        return {"job": self._pick(*JOBS), "start": self._instant(-600, -60), "end": self._instant(-60, 60)}

    def _selection(self, states):
        return self._period(states) if self._world.chance(0.6) else self._range()

    def _halt(self):
        if self._world.chance(0.3):
            return commands.SuspendWorkspace()
        until = self._pick(None, self._instant(0, FURTHEST_AHEAD_SECONDS))
        return commands.PauseJobs(job=self._pick(*JOBS), until=until, hold=self._world.chance(0.4))

    def _resume(self):
        workspace = self._database.aggregates.get("workspace/default")
        if workspace and workspace.suspension:
            return commands.ResumeWorkspace()
        return commands.ResumeJobs(job=self._pick(*JOBS))

    def _recover(self):
        return commands.Recover(**self._selection(NEXT_ACTIONS))

    def _reconcile(self):
        finding = self._pick(None, "found", "not_found", "not_found")
        if not finding:
            return commands.Reconcile(**self._selection(_UNCERTAIN))
        states = self._pick(_UNCERTAIN, _UNCERTAIN, IN_HAND | DISPOSED | {"completed", *NEXT_ACTIONS})
        stage = self._pick(None, "ran", "accepted", "visible") if finding == "found" else None
        return commands.Reconcile(**self._period(states), finding=finding, stage=stage)

    def _dispose(self):
        selection = self._selection(IN_HAND | set(NEXT_ACTIONS))
        return commands.Dispose(**selection, disposition=self._pick(*sorted(DISPOSED)), reason="no need")

    def _reopen(self):
        return commands.Reopen(**self._selection(DISPOSED), reason="needed after all")

    def _content(self):
        period = self._pick(self._period(IN_HAND | set(NEXT_ACTIONS)), self._some_period(0, 120))
        return commands.ReplaceContent(**period, content_version=f"mended-{next(self._ids)}", reason="typo")

    def _plan(self):
        pick = self._pick
        stale = pick("run", "run", "expire", "supersede", "cancel")
        return commands.CreatePlan(
            **self._range(),
            include_skipped=pick(False, True),
            backfill=pick(False, False, True),
            order=pick(None, "oldest_first"),
            pace=pick(None, "10s"),
            stale=stale,
            stale_after=None if stale == "run" else pick(None, "3m"),
        )

    def _follow_plan(self, command_id):
        result, pick = self._ledger.answers.get(command_id), self._pick
        if isinstance(result, Done):
            if self._world.chance(0.3):
                action = pick("run", "expire", "supersede", "cancel")
                self._meddle(commands.AmendPlan(**self._range(), plan=result.id, action=action))
            self._world.after(pick(0.5, 0.5, 30), self._meddle, commands.ReleasePlan(plan=result.id))
            if self._world.chance(0.3):
                self._world.after(pick(1, 5, 40), self._meddle, commands.CancelPlan(plan=result.id))

    def _sundry(self):
        pick = self._pick
        return pick(
            commands.RunNow(job=pick(*JOBS), extra=True),
            commands.RunNow(job=pick(*JOBS), extra=pick(False, True)),
            commands.Kill(**self._selection(IN_HAND)),
            commands.Kill(job="*"),
            commands.RemoveJobs(job=pick(*JOBS)),
            commands.SetWorkspace(run_time_limit=pick(None, "40s", "5m")),
        )
