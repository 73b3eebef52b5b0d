"""`owed show`"""

import json
from datetime import datetime

from owed.client import Client
from owed.events import Decision
from owed.instants import format_instant
from owed.views import AttemptView, PeriodDetail
from owed_cli.options import Destination, Job, Period
from owed_cli.output import Cell, Tinted, choice, emit, facts, say, table
from owed_cli.wording import age, relative, state_of, trigger_of, when

_ATTEMPT_HEADINGS = ("attempt", "started", "took", "trigger", "agent", "content", "outcome", "")


def show(job: Job, period: Period, destination: Destination = None) -> None:
    """Show one period at each destination, with every attempt and decision.

    \b
    Examples:
      owed show daily-update 2025-09-02
      owed show health 2025-09-02T04:05:00Z --json
    """
    with Client() as client:
        details = client.show(job, period, destination=destination)
    if choice.json:
        emit(details)
        return
    for index, detail in enumerate(details):
        if index:
            say("")
        _describe(detail, client.now())


def _describe(detail: PeriodDetail, now: datetime) -> None:
    zone = detail.timezone
    say(Tinted(f"{detail.job}  {when(detail.period, zone)}  {detail.destination}", "bold"))
    facts(
        {
            "state": state_of(detail.state),
            "owed": "yes" if detail.owed else "no",
            "effect": Tinted("uncertain: neither confirmed nor ruled out", "yellow")
            if detail.uncertain
            else None,
            "reason": detail.reason,
            "period": f"{format_instant(detail.period)}, {relative(detail.period, now)}",
            "trigger": trigger_of(detail.trigger) + (", delayed" if detail.delayed else ""),
            "stage": f"{detail.stage or 'none'} confirmed; complete at {detail.complete_at}",
            "reference": detail.reference,
            "content": detail.content_version,
            "params": json.dumps(detail.params, ensure_ascii=False) if detail.params else None,
            "job version": str(detail.job_version),
            "agent": detail.agent + (", asked to reconcile" if detail.reconciling else ""),
            "not before": when(detail.not_before, zone),
            "deadline": when(detail.deadline, zone),
            "superseded by": when(detail.superseded_by, zone),
            "plan": detail.plan,
            "operation key": detail.operation_key,
        }
    )
    if detail.history:
        say("")
        table(_ATTEMPT_HEADINGS, (_attempt_cells(each, zone) for each in detail.history), indent="  ")
    if detail.decisions:
        say("")
        rows = (_decision_cells(each, zone) for each in detail.decisions)
        table(("decision", "at", "by", "reason"), rows, indent="  ")
    if detail.command:
        say("")
        say("  Next:", Tinted(detail.command, "cyan"))


def _attempt_cells(attempt: AttemptView, zone: str) -> list[Cell]:
    notes = [
        "uncertain" if attempt.uncertain else None,
        attempt.detail,
        f"exit {attempt.exit_code}" if attempt.exit_code and not attempt.detail else None,
        f"stage {attempt.stage}" if attempt.stage else None,
        f"reference {attempt.reference}" if attempt.reference else None,
    ]
    return [
        str(attempt.attempt),
        when(attempt.started_at, zone),
        age(attempt.finished_at - attempt.started_at) if attempt.finished_at else "",
        trigger_of(attempt.trigger),
        f"{attempt.agent} on {attempt.host}" if attempt.host else attempt.agent,
        attempt.content_version or "",
        attempt.outcome or "in progress",
        ", ".join(filter(None, notes)),
    ]


def _decision_cells(decision: Decision, zone: str) -> list[Cell]:
    policy = "" if decision.policy_version is None else f" (version {decision.policy_version})"
    return [decision.what, when(decision.at, zone), decision.by + policy, decision.reason or ""]
