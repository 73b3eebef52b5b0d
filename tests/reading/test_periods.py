from datetime import timedelta

import pytest

from owed.clock import ManualClock
from owed.commands import AmendPlan, ApplyJobs, CreatePlan, ReleasePlan, Selection
from owed.errors import Invalid, NotFound
from owed_ledger.reading.reader import Reader
from tests.reading.conftest import CROWD, WORK, minute, run_by_hand


def every_page(history, selection, workspace="default", **options):
    rows, cursor = [], None
    for _ in range(1_000):
        page = history.reader.periods(workspace, selection, cursor=cursor, **options)
        assert len(page.items) == options["limit"] or page.next is None
        rows += page.items
        if not (cursor := page.next):
            return rows
    raise AssertionError("the pages never end")


def between(job, start, end, **more):
    return Selection(job=job, start=minute(start).isoformat(), end=minute(end).isoformat(), **more)


def test_every_period_has_one_answer_for_every_destination(history):
    states = ["completed" if number in (1, 31, 120) else "skipped" for number in range(1, 121)]
    states += ["unrecorded"] * 10
    rows = history.periods("pulse")
    assert [row.period for row in rows] == sorted(row.period for row in rows)
    assert [(row.period, row.destination, row.state) for row in rows if row.trigger != "manual"] == [
        (minute(number), destination, state)
        for number, state in enumerate(states, 1)
        for destination in ("site", "mail")
    ]


def test_a_skipped_period_says_who_decided_and_an_unrecorded_one_what_to_do(history):
    skipped, *_ = history.periods("pulse", states=("skipped",))
    assert (skipped.owed, skipped.reason, skipped.policy_version, skipped.count) == (False, "missed", 1, 1)
    assert "catch_up" in skipped.decided_by
    unrecorded = history.periods("pulse")[-1]
    assert (unrecorded.owed, unrecorded.next_action) == (True, "check services")


SELECTIONS = [
    Selection(job="*"),
    between("pulse", 25, 40),
    between("*", 115, 127),
    Selection(job="*", states=("completed", "awaiting_person", "unrecorded")),
]


@pytest.mark.parametrize("selection", SELECTIONS)
@pytest.mark.parametrize("expand", [True, False])
def test_pages_in_either_direction_add_up_to_the_whole_list(history, selection, expand):
    whole = every_page(history, selection, limit=10_000, expand=expand)
    assert any(row.trigger == "manual" for row in whole)
    for limit in (1, 7) if len(whole) < 50 else (13,):
        assert every_page(history, selection, limit=limit, expand=expand) == whole
        assert every_page(history, selection, limit=limit, expand=expand, newest_first=True) == whole[::-1]


@pytest.mark.parametrize("options", [{}, {"owed_only": True}, {"expand": False}])
def test_a_list_of_many_jobs_is_their_own_lists_merged(history, options):
    names = ["pulse"] + [f"job-{number}" for number in range(1, CROWD)]
    own = [
        row
        for name in names
        for row in every_page(history, between(name, 5, 125), "crowd", limit=100, **options)
    ]
    merged = every_page(history, between("*", 5, 125), "crowd", limit=37, **options)
    assert len(merged) > CROWD
    assert [row.period for row in merged] == sorted(row.period for row in own)
    assert sorted(merged, key=lambda row: names.index(row.job)) == own
    assert (
        every_page(history, between("*", 5, 125), "crowd", limit=37, newest_first=True, **options)
        == merged[::-1]
    )


def test_manual_runs_inside_a_gap_are_listed_in_their_places(system):
    system.agent()
    jobs = {"pulse": {"schedule": "* * * * *", **WORK}}
    system.ask(ApplyJobs(owner="tests", jobs=jobs, effective=minute(60).isoformat()))
    for _ in range(3):
        system.advance(minutes=2)
        run_by_hand(system, "pulse")
    system.advance(minutes=2)
    plan = system.ask(CreatePlan(job="pulse", start=minute(1).isoformat(), backfill=True)).id
    system.ask(AmendPlan(plan=plan, action="cancel"))
    system.ask(ReleasePlan(plan=plan))
    assert len(every_page(system, Selection(job="pulse"), limit=100, expand=False)) == 1 + 3

    whole = system.periods("pulse")
    assert [row.state for row in whole] == ["cancelled", "cancelled", "completed"] * 3 + ["cancelled"] * 2
    for limit in (1, 4, 100):
        assert every_page(system, Selection(job="pulse"), limit=limit) == whole
        assert every_page(system, Selection(job="pulse"), limit=limit, newest_first=True) == whole[::-1]


def test_a_range_cuts_the_gap_that_it_falls_in(history):
    (gap,) = history.reader.periods(
        "default", between("pulse", 40, 50, destination="site"), expand=False
    ).items
    assert (gap.period, gap.last, gap.count, gap.state) == (minute(40), minute(49), 10, "skipped")


def test_the_owed_list_leaves_out_what_was_recovered(history):
    rows = history.reader.periods("default", Selection(job="held"), owed_only=True).items
    assert [row.period for row in rows] == [minute(number) for number in range(10, 120, 10) if number != 50]
    none = history.reader.periods("default", Selection(job="held", states=("completed",)), owed_only=True)
    assert none.items == []


def test_a_century_of_unrecorded_periods_is_counted_and_paged(history):
    days = 36_500
    with Reader(history.settings.database(), ManualClock(minute(120) + timedelta(days=days))) as reader:
        counts = [each.count for each in reader.status("default", "pulse").concerns if each.kind == "debt"]
        assert counts == [days * 1_440] * 2
        page = reader.periods(
            "default", Selection(job="pulse", destination="site"), newest_first=True, limit=2
        )
        assert [row.period for row in page.items] == [minute(days * 1_440 + 120), minute(days * 1_440 + 119)]


def test_a_period_inside_a_gap_shows_the_gaps_decision(history):
    site, mail = history.reader.period("default", Selection(job="pulse", period=minute(77).isoformat()))
    assert (site.period, site.count, site.history) == (minute(77), 1, [])
    assert [(each.what, each.reason) for each in site.decisions] == [("skipped", "missed")]
    assert site.operation_key != mail.operation_key


@pytest.mark.parametrize(
    ("period", "cause"),
    [
        ("2025-09-02T00:10:00Z", "still to come; the latest so far is 2025-09-01T01:50:00Z"),
        ("2025-09-01T00:15:00Z", "the one before is 2025-09-01T00:10:00Z; the next is 2025-09-01T00:20:00Z"),
        ("2025-08-01T00:10:00Z", "before the job began; the next is 2025-09-01T00:10:00Z"),
    ],
)
def test_asking_for_no_period_says_why_and_names_the_nearest(history, period, cause):
    with pytest.raises(NotFound, match=cause):
        history.reader.period("default", Selection(job="held", period=period))


@pytest.mark.parametrize(
    "paging",
    [{"limit": 0}, {"limit": 10_001}, {"cursor": "x"}, {"cursor": "9" * 18 + "~1"}, {"cursor": "1~\0"}],
)
def test_a_bad_cursor_or_limit_is_refused_by_every_list(history, paging):
    reader = history.reader
    for query in (reader.jobs, reader.status, reader.plans):
        with pytest.raises(Invalid, match=r"cursor|limit"):
            query("default", **paging)
    with pytest.raises(Invalid, match=r"cursor|limit"):
        reader.periods("default", Selection(job="*"), **paging)
