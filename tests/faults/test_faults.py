"""The short set: one installation under load, real faults in turn, and the promise checked after each.

Faults that spend their time waiting share a test. `make chaos` has the slow ones, and mixes them all.
"""

import json
from functools import partial
from random import Random

import pytest

from tests.faults import checker, faults, load, restores, rubbish
from tests.faults.chaos import at_once
from tests.faults.site import single_node_site

pytestmark = pytest.mark.timeout(600)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with single_node_site(tmp_path_factory.mktemp("site")) as site:
        yield site


@pytest.fixture
def survives(site, monkeypatch):
    monkeypatch.setattr(faults, "LINGERING", {1: 1})

    def survives(*injections):
        results = at_once(site, [(inject, Random(number)) for number, inject in enumerate(injections)])
        site.wait_for_work()
        checker.check(site)
        return results

    return survives


def test_standbys_take_over_from_killed_leaders_and_other_killed_parts_start_again(survives):
    survives(
        *(partial(faults.kill_leader, service=service) for service in ("ledger", "dispatcher")),
        *(partial(faults.kill, name=name) for name in ("scheduler", "console", "python-1")),
    )


def test_frozen_parts_wake_without_harm_even_leaders_that_were_deposed(survives):
    survives(
        *(partial(faults.depose_leader, service=service) for service in ("ledger", "dispatcher")),
        *(partial(faults.freeze, name=name) for name in ("scheduler", "console", "python-2")),
        partial(faults.silence_link, agent="shell"),
    )


def test_a_commit_whose_reply_is_lost_and_a_closed_link_repeat_no_effect(survives):
    survives(faults.lose_commit_reply, partial(faults.cut_link, agent="shell"))


def test_malformed_and_oversized_messages_are_set_aside_and_block_nothing(site, survives):
    marks = survives(rubbish.send_malformed, rubbish.send_oversized)
    listed = [json.loads(line) for line in site.owed("set-aside", "--installation", "--json").splitlines()]
    malformed, oversized = ([each for each in listed if mark in each["excerpt"]] for mark in marks)
    assert {each["source"] for each in malformed} == {"ticks", "commands", "agent python"}
    assert "larger than" in oversized[0]["cause"]


def test_deleted_queues_are_declared_again(survives):
    survives(*(partial(faults.delete, kind="queues", name=name) for name in faults.QUEUES))


def test_deleted_exchanges_are_declared_and_bound_again(survives):
    survives(*(partial(faults.delete, kind="exchanges", name=name) for name in faults.EXCHANGES))


def test_everything_reconnects_after_both_servers_crash(survives):
    survives(faults.crash_postgres, faults.kill_broker)


def test_work_goes_on_after_a_memory_alarm(survives):
    survives(faults.raise_memory_alarm)


def test_a_restore_that_only_agents_know_of_repeats_no_effect(survives):
    survives(partial(restores.restore_with_witness, in_place=True))


def test_a_restore_that_only_the_operator_knows_of_repeats_no_effect(survives):
    survives(partial(restores.restore_and_declare, in_place=False))


def test_every_job_runs_again_with_nobodys_help(site):
    site.wait_for_jobs(set(load.JOBS) - {load.LONG_JOB})
    assert {row.job for row in checker.check(site)} >= set(load.JOBS)
