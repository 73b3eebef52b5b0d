"""The feed's format, and its decisions that need no server."""

import json
import re
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from owed import Invalid, LedgerEvent
from owed.events import EVENT_TYPES, JobDefined, RunClaimed, WorkspaceConfigured
from owed.feed import matching_types
from owed.feed.asyncapi import document
from owed.feed.follower import unbroken
from owed.feed.routing import message_body, routing_key, subscriber_queue
from owed.jobs import STORED, JobDefinition
from owed_dispatcher.feed import Courtesy
from tests.feed.written import DEFINITION, START


def dressed(data=None, position=2, previous=1, **attributes):
    data = data or RunClaimed(claim="c")
    attributes = {"source": "urn:owed:a", "workspace": "default", **attributes}
    return LedgerEvent(
        id=str(position),
        type=data.TOPIC,
        time=START,
        position=position,
        previous=previous,
        data=data,
        **attributes,
    )


def defined(definition=DEFINITION, **fields):
    return JobDefined(by="ada", owner="tests", effective=START, definition=definition, **fields)


@pytest.mark.parametrize("kind", [kind for kind in EVENT_TYPES.values() if kind is not JobDefined])
@settings(max_examples=3)
@given(st.data())
def test_every_event_comes_back_as_its_own_class(kind, source):
    data = replace(source.draw(st.builds(kind)), originator_id="", originator_version=0)
    assert LedgerEvent.model_validate_json(message_body(dressed(data))).data == data


def test_a_definition_comes_back_whole_even_if_it_would_be_refused_today():
    written = {
        "schedule": "0 6 * * *",
        "timezone": "Nowhere/Gone",
        "catch_up": "every",
        "calendar": {"weekdays": ["mon"], "except": ["2027-12-31"]},
        "params": {"a": [1, None]},
        "destinations": {
            "site": {"agent": "web", "command": "./publish", "timeout": "90s", "env": {"A": "b"}},
            "mail": {"agent": "mailer", "handler": "send", "idempotent": "24h", "retries": 3},
        },
    }
    data = defined(JobDefinition.model_validate(written, context=STORED), holidays=(date(2027, 1, 1),))
    assert LedgerEvent.model_validate_json(message_body(dressed(data))).data == data


def test_attributes_are_text_so_that_positions_can_pass_32_bits():
    body = message_body(dressed(position=2**40, previous=2**35, job="a", destination="b", period=START))
    attributes = json.loads(body)
    del attributes["data"]
    assert all(re.fullmatch("[a-z0-9]{1,20}", name) for name in attributes)
    assert all(isinstance(value, str) for value in attributes.values())
    assert LedgerEvent.model_validate_json(body).position == 2**40


def test_data_has_its_defaults_and_nothing_that_spans_workspaces():
    configured = json.loads(message_body(dressed(WorkspaceConfigured(by="ada", originator_id="workspace/a"))))
    assert configured["data"].keys() == {"at", "by", "run_time_limit"}
    assert "job" not in configured
    assert "slots" not in json.loads(message_body(dressed(defined(slots={"default": 7}))))["data"]
    limited = WorkspaceConfigured(by="ada", run_time_limit=timedelta(hours=6))
    assert LedgerEvent.model_validate_json(message_body(dressed(limited))).data == limited


def test_a_dot_in_a_name_adds_no_word_to_the_routing_key():
    assert routing_key(dressed(workspace="a.b", job="c.d")) == "a/b.c/d.run.claimed"
    assert routing_key(dressed(WorkspaceConfigured(by="ada"))) == "default.-.workspace.configured"


def test_the_longest_names_fit_the_broker():
    name = "n" * 100
    assert len(subscriber_queue(name, name).name) <= 255
    assert len(f"{name}.{name}.{max(EVENT_TYPES, key=len)}") <= 255


def test_types_take_patterns_and_an_unknown_one_is_an_error():
    assert matching_types(["gap.*", " Run.Claimed"]) == {"gap.cut", "gap.recorded", "run.claimed"}
    assert matching_types("run.claimed") == {"run.claimed"}
    with pytest.raises(Invalid, match=r"no event type matches 'period\.complete'"):
        matching_types(["run.*", "period.complete"])


@pytest.mark.parametrize(
    ("links", "positions", "hole"),
    [
        ([(10, 12), (12, 13)], [12, 13], False),
        ([(7, 12)], [12], False),
        ([(8, 9), (9, 10), (10, 11), (10, 11)], [11], False),
        ([(10, 11), (12, 13), (13, 14)], [11], True),
        ([(11, 12)], [], True),
    ],
)
def test_repeats_are_dropped_and_a_hole_is_seen(links, positions, hole):
    bodies = [message_body(dressed(position=position, previous=previous)) for previous, position in links]
    events, broken = unbroken(bodies, 10, "urn:owed:a")
    assert ([event.position for event in events], broken) == (positions, hole)


def test_a_later_event_at_a_position_already_seen_is_no_repeat():
    event = dressed(position=10, previous=9)
    assert unbroken([message_body(event)], 10, "urn:owed:a", event.time) == ([], False)
    assert unbroken([message_body(event)], 10, "urn:owed:a", event.time.replace(year=2000)) == ([], True)


def test_a_message_of_another_ledger_or_without_data_is_left_to_the_api():
    for body in (
        message_body(dressed(source="urn:owed:b")),
        message_body(dressed(RunClaimed(claim="c" * 2**20))),
        b"not JSON",
    ):
        assert unbroken([body], 1, "urn:owed:a") == ([], True)


def test_the_feed_keeps_up_with_a_quiet_log():
    courtesy = Courtesy(0)
    assert [courtesy.allowed(step * 10, step / 10) for step in range(100)] == list(range(0, 1_000, 10))


def test_the_feed_waits_until_a_burst_is_over():
    courtesy = Courtesy(5)
    looks = [(10_000, 0.0), (20_000, 0.4), (20_000, 0.8), (20_000, 1.0)]
    assert [courtesy.allowed(head, now) for head, now in looks] == [5, 5, 5, 20_000]


def test_a_burst_that_never_ends_delays_the_feed_by_five_seconds_and_no_more():
    courtesy = Courtesy(0)
    allowed = [courtesy.allowed(quarter * 1_000, quarter / 4) for quarter in range(1, 101)]
    assert allowed == [0] * 20 + list(range(1_000, 81_000, 1_000))


def test_the_asyncapi_document_is_current():
    stored = (Path(__file__).parents[2] / "docs" / "asyncapi.json").read_text()
    assert stored == document(), "run `owed asyncapi > docs/asyncapi.json`"


def test_the_asyncapi_document_has_every_type_and_no_dangling_reference():
    whole = json.loads(document())
    assert {message["name"] for message in whole["components"]["messages"].values()} == set(EVENT_TYPES)
    for reference in re.findall(r'"\$ref": "#/(.+?)"', document()):
        part = whole
        for key in reference.split("/"):
            assert key in part, reference
            part = part[key]
