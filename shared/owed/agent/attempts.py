"""The attempts in progress in this process: starts each, stops it if need be, and makes its report."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from dataclasses import dataclass
from threading import Lock

from owed.agent.claims import Claims, Heard
from owed.agent.journal import Journal
from owed.agent.packing import remark, sendable
from owed.protocol import MOST_OUTPUT_CHARACTERS, Grant, Note, Output, Report
from owed.states import STAGE_RANKS, Finding, Outcome, Stage

log = logging.getLogger("owed.agent")

STOP_SECONDS = 10.0
"""How long cancelled work may take to end before it is reported as still going on."""
_stating = Lock()


@dataclass(slots=True)
class Verdict:
    """What the work says of itself. For a reconciliation, all but a finding means `cannot_tell`."""

    outcome: Outcome | Finding
    detail: str | None = None
    exit_code: int | None = None


Work = Callable[["Attempt"], Awaitable[Verdict]]


class Attempt:
    """One granted run, as its work sees it. But for `state`, use it only on the agent's event loop."""

    stage: Stage | None = None
    reference: str | None = None
    output: Output | None = None
    stopped_because: str | None = None
    cancellable = True
    """False while a thread does the work."""
    begun = False
    ended = False
    overdue = False
    """Reported as still going on after it was told to stop."""
    timer: asyncio.TimerHandle | None = None
    receipts: tuple[Future[bool], ...] = ()
    task: asyncio.Task[None]

    def __init__(self, attempts: "Attempts", run: str, grant: Grant) -> None:
        self.attempts = attempts
        self.run = run
        self.grant = grant

    def state(self, reference: str | None, stage: Stage | None) -> None:
        """Keep these for the report, from any thread. The latest reference stands, and the highest stage."""
        with _stating:
            self.reference = remark(reference) or self.reference
            if STAGE_RANKS[stage] > STAGE_RANKS[self.stage]:
                self.stage = stage

    def note(self, receipt: Future[bool] | None = None) -> None:
        """Tell the ledger now what has been stated. The receipt says whether it acknowledged that."""
        if receipt:
            self.receipts += (receipt,)
        if self.ended or self.overdue or self.grant.reconcile:
            # Only the report can carry it. A reconciliation has no effect that must wait for the record.
            self.answer_receipts(self.grant.reconcile)
        else:
            self.attempts.claims.note(Note(self.run, self.grant.claim, self.reference, self.stage))
            self.attempts.news.set()

    def show(self, text: str, dropped: int = 0) -> None:
        """Replace the attempt's output with this tail, which follows `dropped` characters."""
        excess = max(len(text) - MOST_OUTPUT_CHARACTERS, 0)
        output = Output(self.run, self.grant.claim, sendable(text[excess:]), dropped + excess)
        if text and output != self.output:
            self.output = output
            self.attempts.claims.show(output)
            self.attempts.news.set()

    def answer_receipts(self, recorded: bool) -> None:
        receipts, self.receipts = self.receipts, ()
        for receipt in receipts:
            receipt.set_result(recorded)

    def report(self, verdict: Verdict) -> Report:
        outcome, detail, stage, reference = verdict.outcome, verdict.detail, self.stage, self.reference
        if self.grant.reconcile:
            if outcome != "found":
                outcome, stage, reference = outcome if outcome == "not_found" else "cannot_tell", None, None
        elif outcome == "failed_before_effect" and stage:
            outcome, detail = "failed", f"it had already stated the stage {stage}, yet {detail}"
        claim = self.grant.claim
        return Report(
            self.run, claim, outcome, stage, reference, remark(detail), verdict.exit_code, self.ended
        )


class Attempts:
    def __init__(self, claims: Claims, journal: Journal, work: Work) -> None:
        self.claims = claims
        self.news = asyncio.Event()
        """Set whenever there may be something to send."""
        self.loop = asyncio.get_running_loop()
        self._journal = journal
        self._work = work
        self._live: dict[str, Attempt] = {}

    @property
    def busy(self) -> bool:
        """Whether any work is worth waiting for. What would not stop when told to is not."""
        return any(not attempt.overdue for attempt in self._live.values())

    def follow(self, heard: Heard) -> None:
        for run, grant in heard.start:
            attempt = self._live[grant.claim] = Attempt(self, run, grant)
            attempt.task = self.loop.create_task(self._carry_out(attempt))
        if heard.start:
            self._journal.keep_witness(self.claims.witness)
        for claim in self._live.keys() & heard.stop:
            self._stop(self._live[claim], "stopped at the ledger's request")
        for claim in self._live.keys() & heard.noted:
            self._live[claim].answer_receipts(True)
        for report in heard.given_up:
            self._journal.keep(report)
        self._journal.forget(heard.reported)
        self.news.set()

    def stop_all(self, why: str) -> None:
        for attempt in self._live.values():
            self._stop(attempt, why)

    async def _carry_out(self, attempt: Attempt) -> None:
        attempt.begun = True
        if seconds := attempt.grant.timeout_seconds:
            why = f"ran past its time limit of {seconds:g}s"
            attempt.timer = self.loop.call_later(seconds, self._stop, attempt, why)
        try:
            if attempt.stopped_because:
                verdict = Verdict("failed_before_effect", f"never started: {attempt.stopped_because}")
            else:
                verdict = await self._work(attempt)
        except asyncio.CancelledError:
            verdict = Verdict("unknown", attempt.stopped_because or "the work was cancelled")
        except Exception as error:
            log.exception("lost track of an attempt at %s", attempt.grant.job)
            verdict = Verdict("unknown", f"the agent lost track of the work: {type(error).__name__}")
        if attempt.timer:
            attempt.timer.cancel()
        attempt.ended = True
        del self._live[attempt.grant.claim], attempt.task
        self._report(attempt, verdict)

    def _stop(self, attempt: Attempt, why: str) -> None:
        if attempt.stopped_because:
            return
        attempt.stopped_because = why
        if not attempt.begun:  # A task cancelled now would end without running a line.
            return
        if attempt.timer:
            attempt.timer.cancel()
        if attempt.cancellable:
            attempt.task.cancel()
            attempt.timer = self.loop.call_later(STOP_SECONDS, self._report_overdue, attempt)
        else:
            self._report_overdue(attempt)

    def _report_overdue(self, attempt: Attempt) -> None:
        attempt.overdue = True
        self._report(attempt, Verdict("unknown", f"{attempt.stopped_because}, and is still running"))

    def _report(self, attempt: Attempt, verdict: Verdict) -> None:
        report = attempt.report(verdict)
        self.claims.report(report)
        self._journal.keep(report, attempt.output)
        if attempt.receipts:
            attempt.answer_receipts(False)
        self.news.set()
