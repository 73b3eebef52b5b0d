"""The console in real Chromium. Any console error, which a breach of the content policy is, fails a test."""

import re
import shlex

import pytest
from playwright.sync_api import expect

from owed_agent import command_agent
from owed_cli.demo import missing_tuesday
from tests.web.chromium import chromium

PATIENCE_MS = 30_000
HURRY = "{ const wait = setTimeout; window.setTimeout = (wake, ms) => wait(wake, ms / 8); }"
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture
def demo(settings):
    with missing_tuesday(settings) as running:
        yield running


@pytest.fixture
def page():
    with chromium() as browser:
        page, errors = browser.new_page(), []
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error.message))
        page.add_init_script(HURRY)
        page.errors = errors
        yield page


def test_the_missing_tuesday_is_recovered_by_clicks(demo, page):
    page.goto(demo.client.sign_in_link())
    home = page.url
    assert "link" not in home
    expect(page.locator(".concern")).to_contain_text(["Tue 2 Sep 2025", "1 uncertain effect"])

    page.get_by_role("link", name="daily-update").first.click()
    page.get_by_role("link", name="Tue 2 Sep 2025: failed before effect").click()
    expect(page.locator("#verdict")).to_contain_text("still owed")
    page.go_back()
    page.get_by_role("button", name="Plan", exact=True).click()
    expect(page.locator("#lines tbody tr")).to_have_text([re.compile(r"Tue 2 Sep.*newer.*t1", re.S)])
    page.get_by_label("What happens").select_option("cancel")
    expect(page.get_by_role("button", name="Release")).to_be_hidden()
    page.get_by_label("What happens").select_option("run")
    page.get_by_role("button", name="Release").click()
    expect(page.locator("#progress")).to_contain_text("1 completed")
    page.get_by_role("link", name="Tue 2 Sep 2025").click()
    expect(page.locator("#attempts tbody tr")).to_contain_text(["succeeded", "failed before effect"])
    (tuesday,) = demo.client.show("daily-update", "2025-09-02")
    assert (tuesday.stage, tuesday.content_version, tuesday.delayed) == ("visible", "t1", True)

    page.get_by_role("link", name="Status").click()
    page.get_by_role("link", name="Reconcile").click()
    page.get_by_label("Ask the destination").check()
    page.keyboard.press("Enter")
    expect(page.locator("#verdict h2")).to_have_text("Completed")
    page.get_by_role("link", name="Status").click()
    expect(page.get_by_role("heading", name="Nothing is owed")).to_be_visible()

    page.set_viewport_size({"width": 360, "height": 700})
    for path in (
        "",
        "/jobs/invoices",
        "/jobs/exchange-rates",
        "/jobs/invoices/periods/2025-09-02",
        "/events",
    ):
        page.goto(home + path)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
    assert page.errors == []


def test_pages_update_live_and_keep_the_focus_and_what_is_typed(
    system, console, client, settings, page, tmp_path
):
    page.goto(client.sign_in_link())
    home, gate = page.url, tmp_path / "gate"
    system.serve_agent(command_agent("shell", settings=settings))
    command = f"echo early; until [ -e {shlex.quote(str(gate))} ]; do sleep 0.1; done; echo late"
    system.apply(slow={"schedule": "0 6 * * *", "agent": "shell", "command": command})

    page.goto(f"{home}/jobs")
    page.get_by_label("Name or pattern").fill("half typ")
    page.get_by_role("link", name="slow").focus()
    system.apply(added={"schedule": "0 6 * * *"})
    expect(page.locator("tbody .name")).to_have_text(["added", "slow"])
    expect(page.get_by_role("link", name="slow")).to_be_focused()
    expect(page.get_by_label("Name or pattern")).to_have_value("half typ")

    page.keyboard.press("Enter")
    page.get_by_role("link", name="Run now").click()
    page.get_by_role("button", name="Run now").click()
    expect(page.locator("#terminal")).to_have_text("early")
    gate.touch()
    expect(page.locator("#terminal")).to_have_text("early late")
    expect(page.locator("#verdict h2")).to_have_text("Completed")
    assert page.errors == []

    console.stop()
    expect(page.locator("#stale")).to_be_visible()
    console.start()
    client.revoke_token("admin", installation=True)
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
