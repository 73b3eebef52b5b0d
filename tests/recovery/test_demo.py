"""`owed demo`, and the tutorial's commands as they are printed."""

import json
import re
import signal
import subprocess
from dataclasses import replace
from pathlib import Path

import httpx

from owed_cli.demo import missing_tuesday
from owed_cli.demo.check import recover_and_verify
from owed_cli.demo.story import WEDNESDAY
from tests.cli.driver import BIN, PATIENCE_SECONDS, PROJECT, Owed

PLAN_ID = re.compile(r"(?<=^Plan )\w+")
WHAT_DIFFERS = (
    r"(?<=Thu 2025-09-04 0[24]:)\d\d:\d\d",
    r"(?<=publisher on )\S+",
    r"(?<=20h)\d+m",
    r"\b\d+s\b",
)
"""Thursday's times, the host's name, the newsletter's age, and how long an attempt took."""


def tutorial_steps():
    """Each command with the output shown for it."""
    blocks = re.findall(r"```console\n(.*?)```", (PROJECT / "docs/tutorial.md").read_text(), re.DOTALL)
    return [step.split("\n", 1) for step in re.split(r"^\$ ", "".join(blocks), flags=re.MULTILINE)[1:]]


def comparable(output):
    return [line.split() for line in re.sub("|".join(WHAT_DIFFERS), "_", output).splitlines()]


def test_the_tutorial_works_as_printed_and_the_demo_leaves_nothing(tmp_path):
    # Both terminals are set up for another installation, which the demo must leave out of it.
    owed = Owed(tmp_path / "home", OWED_WORKSPACE="other", OWED_DATABASE_URL="not to be used")
    with owed.started("demo") as demo:
        paste = demo.until_printed("export OWED_HOME=")
        provider_url = demo.until_printed("provider's own record").split()[-1]
        link = demo.until_printed("This link signs you in").split()[-1]
        assert "Tue 2 Sep 2025" in httpx.get(link, follow_redirects=True, trust_env=False).text
        plan_ids = {}

        def with_own_plan(text):
            return re.sub(r"\w+", lambda word: plan_ids.get(word[0], word[0]), text)

        steps = tutorial_steps()
        assert len(steps) > 10
        for command, shown in steps:
            printed = subprocess.run(
                ["bash", "-c", f"{paste}; {with_own_plan(command)} 2>&1"],
                env={**owed.env, "PATH": f"{BIN}:{owed.env['PATH']}"},
                capture_output=True,
                text=True,
                timeout=PATIENCE_SECONDS,
            ).stdout
            if (in_tutorial := PLAN_ID.search(shown)) and (own := PLAN_ID.search(printed)):
                plan_ids[in_tutorial[0]] = own[0]
            assert comparable(printed) == comparable(with_own_plan(shown)), command

        record = map(json.loads, httpx.get(provider_url, trust_env=False).text.splitlines())
        assert [(each["day"], each["content"], each["delayed"]) for each in record][-4:] == [
            ("2025-09-01", "m1", False),
            ("2025-09-03", "w1", False),
            ("2025-09-03", "n1", False),
            ("2025-09-02", "t1", True),
        ]

        demo.signal(signal.SIGINT)
        assert demo.exit_code() == 0
        assert demo.output.endswith("Stopped, and removed.\n")
    home = Path(paste.partition("OWED_HOME=")[2])
    assert not home.exists()
    assert not Owed(home).processes()
    assert not owed.home.exists()


def test_the_check_passes_all_but_what_the_providers_record_contradicts(settings):
    with missing_tuesday(settings) as demo:
        monday = demo.provider.delivered("site", "2025-09-01")[0]
        demo.provider.deliveries.append(replace(monday, reference="again"))
        [newsletter] = demo.client.show("newsletter", WEDNESDAY)
        findings = list(recover_and_verify(demo))
    assert [decision.what for decision in newsletter.decisions] == ["cannot_tell"]
    assert [each.claim for each in findings if not each.holds] == ["The provider took nothing twice"]
    assert len(findings) == 9
