"""From each command to the decision that carries it out."""

from collections.abc import Generator
from hashlib import sha256
from typing import assert_never

from owed import commands
from owed.envelope import Envelope
from owed.results import Result
from owed_ledger.decisions import (
    editing,
    halting,
    manual,
    operating,
    planning,
    reconciling,
    releasing,
    restoring,
)
from owed_ledger.decisions.agents import Outbox
from owed_ledger.decisions.book import Book

Steps = Generator[None, None, Result]
"""A command at work. Each step belongs to a batch of its own, and only a long plan takes more than one."""


def carry_out(book: Book, outbox: Outbox, envelope: Envelope) -> Steps:
    """`outbox` is that of the first step."""
    if not isinstance(envelope.command, commands.CreateWorkspace):
        book.catalogue.workspace(envelope.workspace)
    at, command = (book, envelope.workspace, envelope.actor), envelope.command
    match command:
        case commands.CreateWorkspace():
            return halting.create_workspace(*at, command)
        case commands.SetWorkspace():
            return halting.set_workspace(*at, command)
        case commands.SuspendWorkspace():
            return halting.suspend_workspace(*at, command)
        case commands.ResumeWorkspace():
            return halting.resume_workspace(*at, command)
        case commands.PauseJobs():
            return halting.pause_jobs(*at, command)
        case commands.ResumeJobs():
            return halting.resume_jobs(*at, command)
        case commands.DeclareRestore():
            return restoring.declare_restore(*at, command)
        case commands.ApplyJobs():
            return editing.apply_jobs(*at, command)
        case commands.RemoveJobs():
            return editing.remove_jobs(*at, command)
        case commands.RunNow():
            return manual.run_now(*at, command)
        case commands.Recover():
            return operating.recover(*at, command)
        case commands.Kill():
            return operating.kill(*at, command, outbox)
        case commands.Dispose():
            return operating.dispose(*at, command)
        case commands.Reopen():
            return operating.reopen(*at, command)
        case commands.ReplaceContent():
            return operating.replace_content(*at, command)
        case commands.Reconcile():
            return reconciling.reconcile(*at, command)
        case commands.CreatePlan():
            return (yield from planning.create_plan(*at, command, _plan_name(envelope)))
        case commands.AmendPlan():
            return planning.amend_plan(*at, command)
        case commands.ReleasePlan():
            return (yield from releasing.release_plan(*at, command, envelope.id))
        case commands.CancelPlan():
            return releasing.cancel_plan(*at, command)
    assert_never(command)


def _plan_name(envelope: Envelope) -> str:
    return sha256(envelope.id.encode()).hexdigest()[:10]
