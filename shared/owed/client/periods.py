"""Reading and settling periods.

Each call takes a job or a pattern, and then one period or the keywords of `Where`. For one period a
refusal is an error; for many, what is refused is reported and left alone.
"""

from collections.abc import Iterator
from typing import Literal, Unpack

from owed.client.arguments import When, Where, build, selecting
from owed.client.connection import Connection
from owed.commands import Dispose, Kill, Reconcile, Recover, Reopen, ReplaceContent
from owed.results import PeriodChanges
from owed.states import Disposition, Stage
from owed.views import OutputView, PeriodDetail, PeriodRow


class Periods(Connection):
    def periods(
        self,
        job: str = "*",
        period: When | None = None,
        *,
        owed: bool = False,
        expand: bool = True,
        newest_first: bool = False,
        limit: int | None = None,
        **where: Unpack[Where],
    ) -> Iterator[PeriodRow]:
        """One row for each period and destination, oldest first. Without `expand`, a gap is one row."""
        return self._pages(
            PeriodRow,
            self._path("periods"),
            owed=owed,
            expand=expand,
            newest_first=newest_first,
            limit=limit,
            **selecting(job, period, where),
        )

    def show(self, job: str, period: When, *, destination: str | None = None) -> list[PeriodDetail]:
        """The period at each destination, with every attempt and decision."""
        query = selecting(job, period, {"destination": destination})
        return self._all(PeriodDetail, self._path("period"), **query)

    def logs(
        self, job: str, period: When, *, destination: str | None = None, attempt: int | None = None
    ) -> OutputView:
        """The output of one attempt, by default the latest."""
        query = selecting(job, period, {"destination": destination})
        return self._get(OutputView, self._path("output"), attempt=attempt, **query)

    def recover(
        self, job: str, period: When | None = None, *, dry_run: bool = False, **where: Unpack[Where]
    ) -> PeriodChanges:
        """Run periods that are owed."""
        return self._command(build(Recover, job=job, period=period, dry_run=dry_run, **where), PeriodChanges)

    def kill(
        self, job: str, period: When | None = None, *, dry_run: bool = False, **where: Unpack[Where]
    ) -> PeriodChanges:
        """Stop an attempt, or withdraw a run that has not been claimed."""
        return self._command(build(Kill, job=job, period=period, dry_run=dry_run, **where), PeriodChanges)

    def dispose(
        self,
        job: str,
        period: When | None = None,
        *,
        disposition: Disposition,
        reason: str,
        superseded_by: When | None = None,
        dry_run: bool = False,
        **where: Unpack[Where],
    ) -> PeriodChanges:
        """Record a decision not to perform periods."""
        command = build(
            Dispose,
            job=job,
            period=period,
            disposition=disposition,
            reason=reason,
            superseded_by=superseded_by,
            dry_run=dry_run,
            **where,
        )
        return self._command(command, PeriodChanges)

    def reopen(
        self,
        job: str,
        period: When | None = None,
        *,
        reason: str,
        dry_run: bool = False,
        **where: Unpack[Where],
    ) -> PeriodChanges:
        command = build(Reopen, job=job, period=period, reason=reason, dry_run=dry_run, **where)
        return self._command(command, PeriodChanges)

    def reconcile(
        self,
        job: str,
        period: When | None = None,
        *,
        finding: Literal["found", "not_found"] | None = None,
        reference: str | None = None,
        stage: Stage | None = None,
        reason: str | None = None,
        looked_at: When | None = None,
        dry_run: bool = False,
        **where: Unpack[Where],
    ) -> PeriodChanges:
        """State a finding, or with none, ask the destination's `reconcile`."""
        command = build(
            Reconcile,
            job=job,
            period=period,
            finding=finding,
            reference=reference,
            stage=stage,
            looked_at=looked_at,
            reason=reason,
            dry_run=dry_run,
            **where,
        )
        return self._command(command, PeriodChanges)

    def content(
        self,
        job: str,
        period: When,
        content_version: str,
        *,
        reason: str,
        destination: str | None = None,
        dry_run: bool = False,
    ) -> PeriodChanges:
        """Pin or replace one period's content."""
        command = build(
            ReplaceContent,
            job=job,
            period=period,
            content_version=content_version,
            reason=reason,
            destination=destination,
            dry_run=dry_run,
        )
        return self._command(command, PeriodChanges)
