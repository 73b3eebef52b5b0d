"""Every action of the pages in one table: its command, its words and its form."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from owed import commands
from owed.commands import Command
from owed.validation import validating
from owed_console.roles import COMMAND_NEEDS, Need
from owed_console.web import fields
from owed_console.web.fields import Field


@dataclass(frozen=True, slots=True)
class Action:
    kind: type[Any]
    title: str
    explanation: str
    done: str
    own_fields: tuple[Field, ...] = ()

    @property
    def need(self) -> Need:
        return COMMAND_NEEDS[self.kind]

    def subject(self, values: Mapping[str, str]) -> dict[str, str]:
        """The one period or plan that the form is about, which it does not offer to change."""
        if "plan" in self.kind.model_fields:
            return {"plan": values.get("plan", "")}
        if issubclass(self.kind, commands.OnPeriods) and values.get("period"):
            return {name: values.get(name, "") for name in ("job", "destination", "period")}
        return {}

    def fields(self, values: Mapping[str, str]) -> tuple[Field, ...]:
        ranged = issubclass(self.kind, commands.OnPeriods) and not self.subject(values)
        return (*fields.RANGE, *self.own_fields) if ranged else self.own_fields

    def can_preview(self, values: Mapping[str, str]) -> bool:
        return "dry_run" in self.kind.model_fields and not self.subject(values)

    def command(self, values: Mapping[str, str]) -> Command:
        """A field that was left empty is not stated."""
        names = [
            *self.subject(values),
            *(each.name for each in self.fields(values) if each != fields.WORKSPACE),
        ]
        names += ["dry_run"] if self.can_preview(values) else []
        stated: dict[str, object] = {name: text for name in names if (text := values.get(name, "").strip())}
        if "states" in stated:
            stated["states"] = [stated["states"]]
        if self.kind is commands.SetWorkspace:
            stated.setdefault("run_time_limit", None)
        with validating():
            command: Command = self.kind.model_validate(stated)
        return command


_ALL = (
    Action(
        commands.Recover,
        "Run",
        "A recovery keeps the period's identity and its pinned content, and adds an attempt.",
        "The recovery was queued.",
    ),
    Action(
        commands.Kill,
        "Kill",
        "Stops an attempt, which may already have had its effect, or withdraws a run that is not claimed.",
        "The run was told to stop.",
    ),
    Action(
        commands.Reconcile,
        "Reconcile",
        "Nothing repeats an uncertain effect until somebody has looked for it at the destination.",
        "Your finding, or your request that the agent look, is on record.",
        (fields.FINDING, fields.REFERENCE, fields.STAGE, fields.LOOKED_AT, fields.NOTE),
    ),
    Action(
        commands.Dispose,
        "Dispose",
        "A recorded decision not to perform what is owed. Reopening takes it back.",
        "The disposition is on record.",
        (fields.DISPOSITION, fields.REASON, fields.SUPERSEDED_BY),
    ),
    Action(
        commands.Reopen,
        "Reopen",
        "Takes back a disposition, so the period is owed again. Nothing runs yet.",
        "The period was reopened.",
        (fields.REASON,),
    ),
    Action(
        commands.ReplaceContent,
        "Replace content",
        "Chooses other content for one period. The job and its other periods stay as they are.",
        "The period's content was set.",
        (fields.CONTENT, fields.REASON),
    ),
    Action(
        commands.RunNow,
        "Run now",
        "A manual run has an identity of its own. It settles no period.",
        "A manual run was queued. It settles no period.",
        (fields.JOB, fields.DESTINATION, fields.EXTRA),
    ),
    Action(
        commands.PauseJobs,
        "Pause",
        "Nothing new starts while a job is paused. Attempts in progress finish.",
        "The job was paused.",
        (fields.JOB, fields.UNTIL, fields.NOTE, fields.HOLD),
    ),
    Action(commands.ResumeJobs, "Resume", "The job goes on from now.", "The job was resumed.", (fields.JOB,)),
    Action(
        commands.RemoveJobs,
        "Remove",
        "A removed job has no more periods. Its history and its debts stay.",
        "The job was removed.",
        (fields.JOB,),
    ),
    Action(
        commands.CreatePlan,
        "Draft a plan",
        "A plan selects owed periods for you to review. Nothing happens until it is released.",
        "The plan was drafted.",
        (
            *fields.RANGE,
            *(fields.ORDER, fields.PACE, fields.STALE_AFTER, fields.STALE),
            *(fields.INCLUDE_SKIPPED, fields.BACKFILL),
        ),
    ),
    Action(
        commands.AmendPlan,
        "Amend the plan",
        "Changes what happens to the periods you select, or the draft's order and pace.",
        "The draft was changed.",
        (*fields.RANGE, fields.TREATMENT, fields.ORDER, fields.PACE),
    ),
    Action(
        commands.ReleasePlan,
        "Release the plan",
        "Carries out the plan. A period that is no longer permitted is reported and left alone.",
        "The plan was released.",
    ),
    Action(
        commands.CancelPlan,
        "Cancel the plan",
        "What the plan has not started is owed as before.",
        "The plan was cancelled.",
    ),
    Action(
        commands.SuspendWorkspace,
        "Suspend the workspace",
        "Nothing is claimed until it is resumed. The periods in between are skipped, and never caught up.",
        "The workspace was suspended.",
        (fields.NOTE,),
    ),
    Action(
        commands.ResumeWorkspace,
        "Resume the workspace",
        "Its jobs go on from now. Nothing from the suspension runs.",
        "The workspace was resumed.",
    ),
    Action(
        commands.SetWorkspace,
        "Set the run time limit",
        "The limit caps how long an attempt may run, and how long a run may wait to be claimed.",
        "The run time limit was set.",
        (fields.RUN_TIME_LIMIT,),
    ),
    Action(
        commands.CreateWorkspace,
        "Create a workspace",
        "A workspace has its own jobs, agents and tokens, and sees nothing of the others.",
        "The workspace was created.",
        (fields.WORKSPACE, fields.RUN_TIME_LIMIT),
    ),
)
ACTIONS: dict[str, Action] = {each.kind.model_fields["type"].default: each for each in _ALL}
"""By the command's type."""
