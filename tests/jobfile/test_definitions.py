from datetime import date, timedelta

import pytest
from pydantic import ValidationError

from owed.errors import Invalid
from owed.jobs import STORED, Destination, JobDefinition


def job(**keys):
    return JobDefinition.model_validate({"schedule": "0 6 * * *", "agent": "a", "command": "x"} | keys)


def shared(destinations, **keys):
    return JobDefinition.model_validate({"schedule": "@daily", "destinations": destinations} | keys)


def nested(levels):
    value = 1
    for _ in range(levels):
        value = {"k": value}
    return value


def test_the_short_form_makes_one_destination_named_default():
    assert job(retries=2).destinations == {"default": Destination(agent="a", command="x", retries=2)}


def test_keys_on_the_job_are_defaults_that_a_destination_can_override():
    found = shared(
        {"one": {"env": {"B": "own"}}, "two": {"agent": "b", "command": "y", "timeout": None}},
        agent="a",
        command="x",
        timeout="1m",
        env={"A": "1", "B": "2"},
    ).destinations
    assert found == {
        "one": Destination(agent="a", command="x", timeout="1m", env={"A": "1", "B": "own"}),
        "two": Destination(agent="b", command="y", env={"A": "1", "B": "2"}),
    }


def test_a_handler_inherits_neither_the_command_nor_its_keys():
    found = shared({"c": {}, "h": Destination(agent="b", handler="h")}, agent="a", command="x", cwd="/srv")
    assert found.destinations["h"] == Destination(agent="b", handler="h")
    assert found.destinations["c"].cwd == "/srv"


def test_a_command_key_that_no_destination_could_use_is_refused():
    with pytest.raises(ValidationError, match="`cwd` applies only to a `command`"):
        shared({"h": {"handler": "h"}}, agent="a", cwd="/srv")


@pytest.mark.parametrize(
    ("written", "meant"),
    [(True, "once"), (False, "off"), ("TRUE", "once"), ("no", "off"), ("Off", "off"), ("Every", "every")],
)
def test_catch_up_takes_truth_values_and_any_letter_case(written, meant):
    assert job(catch_up=written).catch_up == meant


def test_different_spellings_of_one_job_are_equal():
    assert job(
        schedule=" 0  6\t* * * ",
        timezone="europe/prague",
        order="Oldest_First",
        complete_at="VISIBLE",
        notify="ops",
        calendar={"weekdays": "Friday-SUN", "holidays": "cz", "except": "2027-12-31", "roll": "Next"},
    ) == job(
        timezone="Europe/Prague",
        order="oldest_first",
        complete_at="visible",
        notify=["ops", "ops"],
        calendar={
            "weekdays": ["sun", "fri", "sat"],
            "holidays": "CZ",
            "except": [date(2027, 12, 31)],
            "roll": "next",
        },
    )


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"handler": "h"}, "not both"),
        ({"command": None}, "give a `command` or a `handler`"),
        ({"command": " "}, "blank"),
        ({"command": "a\0b"}, "NUL"),
        ({"command": None, "handler": "h", "reconcile": "./check.sh"}, "names a handler"),
        ({"command": None, "handler": "h", "env": {"A": "1"}}, "applies only to a `command`"),
        ({"env": {"OWED_JOB": "x"}}, "reserved"),
        ({"env": {"A=B": "x"}}, "not a variable name"),
        ({"env": {f"V{n}": "x" * 60_000 for n in range(5)}}, "at most 262,144 bytes"),
        ({"idempotent": "maybe"}, "write true, false, or how long"),
        ({"timeout": 30}, "not a duration"),
        ({"schedule": "0 0 30 2 *"}, "never fires"),
        ({"timezone": "Europe/Prag"}, "not a time zone"),
        ({"calendar": {"holidays": "XX"}}, "no holidays are known"),
        ({"calendar": {"weekdays": []}}, "at least one weekday"),
        ({"calendar": {"weekdays": [1]}}, "not a weekday"),
        ({"calendar": {"except": ["01/02/2027"]}}, "not a date"),
        ({"calendar": {"except": [0]}}, "not a date"),
        ({"params": {"a": [float("nan")]}}, "NaN"),
        ({"params": {"a": {"\0": 1}}}, "NUL"),
        ({"params": {"a": "\ud800"}}, "surrogate"),
        ({"params": {"a": "x" * 65_536}}, "at most 65,536 bytes"),
        ({"params": nested(17)}, "at most 16 levels"),
    ],
)
def test_a_bad_definition_gets_one_error_with_its_cause(keys, cause):
    with pytest.raises(ValidationError, match=cause) as refused:
        job(**keys)
    assert refused.value.error_count() == 1


@pytest.mark.parametrize("context", [None, STORED])
@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"idempotent": True, "catch_up": True, "notify": "ops", "env": {"PORT": "080"}, "stdin": ""},
        {"idempotent": timedelta(hours=36), "jitter": "90s", "retry_delay": "0s", "calendar": {}},
        {"calendar": {"weekdays": "mon-fri", "holidays": "us-ca", "except": ["2027-12-31"], "roll": "skip"}},
        {"params": {"deep": nested(15), "é": [1.0, None, True, "1.10"]}, "content_version": "1.10"},
        {"command": None, "handler": "send", "reconcile": "find"},
    ],
)
def test_a_definition_survives_being_written_and_read(keys, context):
    original = job(**keys)
    for text in (original.model_dump_json(exclude_defaults=True), original.model_dump_json()):
        assert JobDefinition.model_validate_json(text, context=context) == original


def test_a_stored_definition_opens_even_if_todays_libraries_refuse_it():
    stored = job().model_dump() | {"schedule": "odd", "timezone": "Gone/Zone", "calendar": {"holidays": "XX"}}
    assert JobDefinition.model_validate(stored, context=STORED).timezone == "Gone/Zone"
    with pytest.raises(ValidationError) as refused:
        JobDefinition.model_validate(stored)
    assert refused.value.error_count() == 3


def test_a_calendar_that_costs_a_monthly_job_a_period_needs_a_stated_roll():
    with pytest.raises(Invalid, match="set `roll`"):
        job(schedule="0 6 1 1 *", calendar={"holidays": "CZ"}).check_calendar(2027)
    job(schedule="0 6 1 * *", calendar={"holidays": "CZ", "roll": "skip"}).check_calendar(2027)


def test_a_calendar_that_leaves_no_period_is_refused_even_with_a_stated_roll():
    with pytest.raises(Invalid, match="no period"):
        job(schedule="0 6 * * sat", calendar={"weekdays": "mon-fri", "roll": "skip"}).check_calendar(2027)


@pytest.mark.parametrize(
    ("keys", "warning"),
    [
        ({}, "a missed run would be dropped"),
        ({"catch_up": "once"}, None),
        ({"schedule": "@hourly"}, None),
        ({"schedule": "@hourly", "retries": 3}, "only failures before any effect"),
        ({"schedule": "@hourly", "retries": 3, "idempotent": "1d"}, None),
        ({"schedule": "@hourly", "retries": 3, "reconcile": "./check"}, None),
    ],
)
def test_warnings_name_a_dropped_run_and_retries_that_cover_little(keys, warning):
    assert [warning in text for text in job(**keys).warnings()] == ([True] if warning else [])
