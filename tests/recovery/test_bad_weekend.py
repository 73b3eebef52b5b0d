import shlex

import owed


def no_effect(_):
    raise owed.NoEffect("the share is not mounted")


def test_status_sums_up_many_jobs_with_one_command_that_selects_them_all(system, cli):
    system.agent(handler=no_effect)
    system.apply({f"export-{n}": {"schedule": "1 0 * * *"} for n in range(60)})
    system.advance(seconds=30)
    system.until_states("export-*", ["failed_before_effect"] * 60)
    shown = cli("status").stdout
    assert (shown.count("owed run "), "35 more jobs" in shown) == (25, True)
    [command] = [line for line in shown.splitlines() if "owed plan create" in line]
    [plan] = cli.json(*shlex.split(command)[1:])
    assert plan["periods"] == 60
