"""Paging through one workspace's events in a log that all workspaces share."""

import pytest

from owed import Invalid, Refused
from owed.events import ContentPinned, GapRecorded, PlanCancelled
from owed_ledger.model.record import gap_id
from owed_ledger.reading import feed as reading
from owed_ledger.reading import subscribers
from owed_ledger.reading.feed import Feed
from tests.feed.written import START


@pytest.fixture
def mixed(written):
    """Workspace `a` has the positions 1, 3 to 6, and 307 to 311."""
    written.workspace("a")
    written.workspace("ab")
    first, second = written.job("a", "first"), written.job("a", "second")
    written.claims(first, 2)
    written.claims(written.job("ab", "first"), 299)
    written.claims(second)
    written.write(gap_id(first, START), GapRecorded(state="skipped", job_version=1, last=START, count=1))
    pinned = ContentPinned(by="ada", reason="r", destination="site", period=START, content_version="t1")
    written.write("job/a/first", pinned)
    written.write("plan/a/p1", PlanCancelled(by="ada"))
    written.claims(first)
    return written


def pages(written, workspace, **options):
    feed, cursor = Feed(), "before" if options.get("newest_first") else "after"
    found = [feed.page(written.connection, workspace, **options)]
    while found[-1].more:
        found.append(feed.page(written.connection, workspace, **{**options, cursor: found[-1].next}))
    return found


def events(written, workspace, **options):
    return [event for page in pages(written, workspace, **options) for event in page.items]


def test_each_event_has_its_place_and_only_its_workspace_sees_it(mixed):
    assert [(e.previous, e.position, e.job, e.destination, e.period) for e in events(mixed, "a")] == [
        (0, 1, None, None, None),
        (1, 3, "first", None, None),
        (3, 4, "second", None, None),
        (4, 5, "first", "default", START),
        (5, 6, "first", "default", START),
        (6, 307, "second", "default", START),
        (307, 308, "first", "default", START),
        (308, 309, "first", "site", START),
        (309, 310, None, None, None),
        (310, 311, "first", "default", START),
    ]
    assert [event.position for event in events(mixed, "ab")] == [2, *range(7, 307)]


def test_pages_of_any_size_and_either_direction_give_what_the_broker_carries(mixed):
    feed = Feed()
    published = feed.read(mixed.connection, 0, feed.refresh(mixed.connection), {})
    whole = [event for event in published if event.workspace == "a"]
    for limit in (1, 3, 10):
        assert events(mixed, "a", limit=limit) == whole
        assert events(mixed, "a", limit=limit, newest_first=True) == whole[::-1]


def test_filters_select_types_jobs_and_positions(mixed):
    def positions(**options):
        return [event.position for event in events(mixed, "a", limit=2, **options)]

    assert positions(types={"run.claimed"}) == [5, 6, 307, 311]
    assert positions(job="second") == [4, 307]
    assert positions(job="first", types={"run.claimed"}, newest_first=True) == [311, 6, 5]
    assert positions(after=5, before=308) == [6, 307]
    assert positions(after=311) == []


def test_a_call_scans_a_bounded_stretch_and_says_where_to_go_on(mixed, monkeypatch):
    monkeypatch.setattr(reading, "STRETCH", 100)
    found = pages(mixed, "a", after=6)
    assert [(page.next, len(page.items)) for page in found] == [(106, 0), (206, 0), (306, 0), (311, 5)]
    assert 6 <= found[-1].items[0].previous < 307


def test_large_events_make_short_pages(written):
    for _ in range(3):
        written.write("plan/a/p1", PlanCancelled(by="x" * 3 * 2**20))
    assert [len(page.items) for page in pages(written, "a")] == [2, 1]


def test_a_position_past_the_end_of_the_log_is_an_error(mixed):
    with pytest.raises(Invalid, match="past the end of the log, which is at 311"):
        events(mixed, "a", after=312)


def test_a_slot_that_a_restored_database_gives_to_another_workspace_does_not_leak(written):
    feed = Feed()
    written.claims(written.job("a", "first"))
    assert len(feed.page(written.connection, "a").items) == 2
    written.connection.execute("DELETE FROM events")
    written._slots = 0
    written.claims(written.job("b", "other"), 5)
    assert feed.page(written.connection, "a").items == []


def test_a_position_that_a_restore_has_given_to_another_event_is_refused(written):
    feed, slot = Feed(), written.job("a", "first")
    backup = feed.page(written.connection, "a")
    written.claims(slot, 2)
    lost = feed.page(written.connection, "a")
    written.connection.execute("DELETE FROM events WHERE notification_id > %s", (backup.head,))
    written.claims(slot, 3)
    with pytest.raises(Invalid, match="restored from a backup"):
        feed.page(written.connection, "a", after=lost.next, as_of=lost.as_of)
    assert len(feed.page(written.connection, "a", after=backup.next, as_of=backup.as_of).items) == 3


def test_a_workspace_has_a_bounded_number_of_subscribers(written, monkeypatch):
    monkeypatch.setattr(subscribers, "MOST_SUBSCRIBERS", 1)
    for workspace, position in (("a", 1), ("a", 2), ("b", 3)):
        subscribers.move(written.connection, workspace, "first", position)
    with pytest.raises(Refused, match="already has 1 subscribers"):
        subscribers.move(written.connection, "a", "second", 1)
    assert [(each.name, each.position) for each in subscribers.subscribers(written.connection, "a")] == [
        ("first", 2)
    ]
