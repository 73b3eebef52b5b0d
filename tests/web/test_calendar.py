from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from owed.calendar import zone
from owed_console.web.grids import ROWS, grid
from tests.system import START
from tests.web.visitor import HOME


@pytest.mark.parametrize(
    ("place", "day", "hours"),
    [
        ("Europe/Prague", "2025-03-30", 23),
        ("Europe/Prague", "2025-10-26", 25),
        ("Australia/Lord_Howe", "2025-10-05", 23.5),
        ("America/Santiago", "2025-09-07", 23),
        ("Pacific/Apia", "2011-12-30", 0),
    ],
)
def test_cells_cover_time_without_overlap_when_the_clocks_change(place, day, hours):
    eve = datetime.fromisoformat(day).replace(hour=22, tzinfo=zone(place)) - timedelta(days=1)
    for scale in ROWS:
        made = grid(scale, eve.astimezone(UTC), zone(place))
        assert made.edges == sorted(made.edges)
        assert made.edges[0] <= eve < made.edges[-1]
        assert len(made.edges) == sum(map(len, made.rows)) + 1
    days = grid("days", eve, zone(place))
    assert days.edges[48] - days.edges[24] == timedelta(hours=hours)


def test_cells_count_exactly_what_the_list_of_periods_holds(system, client):
    system.agent()
    job = {"schedule": "*/7 * * * *", "timezone": "Asia/Kathmandu", "catch_up": "once"}
    system.apply(sync=job)
    system.advance(hours=31)
    system.until(lambda: system.states("sync")[-1] == "completed")
    client.reopen("sync", start="2025-09-01T03:10Z", end="2025-09-01T05:40Z", reason="Wanted")
    client.run("sync", extra=True)
    system.stop("scheduler")
    system.apply(sync=job | {"schedule": "*/11 * * * *"})
    system.advance(hours=3)
    rows = [row for row in system.periods("sync") if row.trigger != "manual"]
    assert {row.state for row in rows} == {"superseded", "awaiting_person", "completed", "unrecorded"}

    for scale, hours in (("years", 0), ("months", 0), ("days", 0), ("days", 24), ("hours", 2), ("hours", 29)):
        edges = grid(scale, START + timedelta(hours=hours), zone(job["timezone"])).edges
        (cells,) = system.reader.cells("default", "sync", ["default"], edges).values()
        inside = [[row for row in rows if start <= row.period < end] for start, end in pairwise(edges)]
        assert [(cell.states, cell.first, cell.caught_up) for cell in cells] == [
            (
                Counter(row.state for row in held),
                held[0].period if held else None,
                any(row.trigger == "catchup" for row in held),
            )
            for held in inside
        ]
    (strip,) = system.reader.recent("default", [("sync", "default")], 30).values()
    assert [(each.period, each.state) for each in strip] == [(row.period, row.state) for row in rows[-30:]]


def test_each_job_gets_the_scale_that_suits_it_and_one_debt_shows_at_any_scale(system, client, admin):
    system.agent()
    weekdays = {"weekdays": ["mon", "tue", "wed", "thu", "fri"]}
    system.apply(
        monthly={"schedule": "0 6 1 * *"},
        daily={"schedule": "0 6 * * *", "calendar": weekdays, "catch_up": "once"},
        secondly={"schedule": "* * * * * *", "agent": "absent"},
    )
    system.advance(days=7, hours=7, seconds=-30)
    system.until_states("daily", ["superseded"] * 5 + ["completed"])
    system.until_states("monthly", ["skipped"])
    client.reopen("daily", "2025-09-02", reason="Wanted")
    client.reopen("secondly", "2025-09-08T03:04:05Z", reason="Wanted")

    monthly = admin.get(f"{HOME}/jobs/monthly").squares()
    assert {"September 2025: skipped", "October 2025: still to come"} <= monthly.keys()

    page = admin.get(f"{HOME}/jobs/daily")
    daily = page.squares()
    assert "href" not in daily["Sat 6 Sep 2025: no period, nothing owed"]
    assert "Mon 8 Sep 2025: completed, catch-up" in daily
    assert page.response.text.count("#i-history") == 3, "the square, the legend and the list"
    assert "still owed" in admin.get(daily["Tue 2 Sep 2025: awaiting person"]["href"]).text

    years = admin.get(f"{HOME}/jobs/daily?scale=years").squares()
    assert years["September 2025: 1 awaiting person, 4 superseded, 1 completed, catch-up"][
        "class"
    ].startswith("square held")

    # A year of seconds is too many to count for one page, so the hours are shown in its place.
    minutes = admin.get(f"{HOME}/jobs/secondly?scale=years&start=2025-09-08T02:00Z").squares()
    listed = admin.get(minutes["Mon 8 Sep, 03:04: 1 awaiting person, 59 skipped"]["href"])
    assert f"{HOME}/jobs/secondly/periods/2025-09-08T03:04:05Z?destination=default" in listed.links
