import json
import random
import re
from pathlib import Path

import pytest

from owed.errors import Invalid
from owed.jobfile import job_file_schema, parse_job_file, read_job_file

DOCS = Path(__file__).parents[2] / "docs"
HEAD = 'jobs:\n  a:\n    schedule: "@hourly"\n    agent: local\n'
JOB = HEAD + "    command: x\n"
MANUAL_EXAMPLES = re.findall(r"```yaml\n(.*?)```", (DOCS / "job-file.md").read_text(), re.DOTALL)


def job_with(*lines, head=JOB):
    return parse_job_file(head + "".join(f"    {line}\n" for line in lines), "jobs.yaml").jobs["a"]


def errors(text):
    with pytest.raises(Invalid) as refused:
        parse_job_file(text, "f")
    return str(refused.value).splitlines()


def test_text_stays_text():
    job = job_with(
        "command: true",
        "content_version: 1.10",
        "calendar: {holidays: NO}",
        "catch_up: off",
        "cwd: ~",
        "env: {PORT: 080, AT: 12:30, ON: yes, NONE: null, EMPTY: }",
        head=HEAD,
    )
    destination = job.destinations["default"]
    assert (job.content_version, job.calendar.holidays, job.catch_up) == ("1.10", "NO", "off")
    assert (destination.command, destination.cwd) == ("true", "~")
    assert destination.env == {"PORT": "080", "AT": "12:30", "ON": "yes", "NONE": "null", "EMPTY": ""}


@pytest.mark.parametrize(
    ("written", "value"),
    [
        *[("true", True), ("False", False), ("null", None), ("12", 12), ("-1.5", -1.5), ("2.0", 2.0)],
        *[("'12'", "12"), ("!!str true", "true"), ("[1, {env: 2}]", [1, {"env": 2}])],
        *[
            (text, text)
            for text in ("1.10", "007", "no", "1e3", "-0", ".nan", "2027-01-02", "1_000", "9" * 17)
        ],
    ],
)
def test_a_param_becomes_a_json_value_only_where_nothing_is_lost(written, value):
    assert repr(job_with(f"params: {{p: {written}}}").params["p"]) == repr(value)


def test_every_error_is_listed_with_its_line_and_key():
    found = errors(
        "ownr: me\n"
        "jobs:\n"
        "  a:\n"
        "    schedule: */5 * * * *\n"
        "    timezone: Mars/Base\n"
        "    agent: local\n"
        "    comand: x\n"
        "    retries: many\n"
        "  b:\n"
        "    schedule: @daily  # nightly\n"
        "    timeout: soon\n"
        "    destinations:\n"
        "      site:\n"
        "        command: x\n"
        "        command: y\n"
        "        catch_up: once\n"
    )
    expected = [
        "f:1: ownr: unknown key; did you mean `owner`?",
        'f:4: schedule: YAML cannot read a value that starts with *; quote it: schedule: "*/5 * * * *"',
        "f:5: a.timezone: 'Mars/Base' is not a time zone",
        "f:7: a.comand: unknown key; did you mean `command`?",
        "f:8: a.retries: expected a whole number",
        'f:10: schedule: YAML cannot read a value that starts with @; quote it: schedule: "@daily"',
        "f:11: b.timeout: 'soon' is not a duration",
        "f:13: b.destinations.site.agent: this key is required",
        "f:15: b.destinations.site.command: repeated key; it is also on line 14",
        "f:16: b.destinations.site.catch_up: this key belongs to the job",
    ]
    assert [line[: len(start)] for line, start in zip(found, expected, strict=True)] == expected


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("", "f:1: jobs: the file is empty"),
        ("# nothing\n---\n", "f:1: jobs: the file is empty"),
        ("jobs:\n", "f:1: jobs: no jobs are listed"),
        ("jobs: []\n", "f:1: jobs: expected a mapping"),
        ("owner: me\n", "f:1: jobs: this key is required"),
        ("0 6 * * * backup\n", "owed import crontab"),
        (JOB + "---\njobs: {}\n", "f:7: a job file is one YAML document"),
        (JOB + JOB.removeprefix("jobs:\n"), "f:6: a: repeated key; it is also on line 2"),
        (JOB.replace(" a:", " my job:"), "f:2: jobs: 'my job' is not a name"),
        (HEAD, "f:2: a: give a `command` or a `handler`"),
        (HEAD + "\tcommand: x\n", "f:5: the line is indented with a tab"),
        (JOB.replace("schedule: ", "schedule:\xa0"), "f:3: not valid YAML (mapping values"),
        (JOB.replace("agent: ", "agent:\xa0"), "no-break space"),
        (f"```yaml\n{JOB}```\n", "f:1: remove the ``` lines"),
        (HEAD + "    command: echo a: b\n", "f:5: command: not valid YAML"),
        (HEAD + '    command: "x\n\n\n', "f:5: command: not valid YAML"),
        (HEAD + "    command: [ -f x ] && y\n", "quote text that"),
        (HEAD + "    command: ! grep -q x y\n", "f:5: a.command: ! starts a YAML tag"),
        (HEAD + "    command: *x\n", "f:5: no anchor &x"),
        (JOB + "    params: &p {a: *p}\n", "f:6: no anchor &p"),
        (JOB + "    catch_up:\n", "f:6: a.catch_up: the value is missing"),
        (JOB + "    catch_up: all\n", "f:6: a.catch_up: must be 'off', 'once' or 'every'"),
        (JOB + "    holidays: CZ\n", "f:6: a.holidays: this key belongs under `calendar`"),
        (JOB + "    env:\n      A: b\n      OWED_X: c\n", "f:8: a.env.OWED_X: variables that start"),
        (JOB + "    calendar:\n      except:\n      - 2027-01-01\n      - soon\n", "f:9: a.calendar.except"),
        (JOB.replace("@hourly", "@monthly") + "    calendar: {holidays: CZ}\n", "f:6: a.calendar: the cal"),
        (JOB + '    "\\e[2J": x\n', r"f:6: a.\x1b[2J: unknown key"),
        (JOB + "\0", "f:6: YAML does not allow the character U+0000"),
    ],
)
def test_a_slip_gets_one_error_that_says_what_to_change(text, error):
    [found] = errors(text)
    assert error in found


def test_a_file_may_state_that_it_has_no_jobs():
    assert parse_job_file("jobs: {}", "f").jobs == {}


def test_the_owner_is_the_files_name_unless_stated():
    assert parse_job_file(JOB, "deploy/my jobs.yaml").owner == "my jobs.yaml"
    assert parse_job_file("owner: Team 1.10\n" + JOB, "f").owner == "Team 1.10"


def test_own_keys_win_over_merged_ones_and_an_earlier_merge_over_a_later():
    anchors = "x-one: &one {agent: other, retries: 1}\nx-two: &two {retries: 2, cwd: /srv}\n"
    destination = job_with("<<: [*one, *two]", head=anchors + JOB).destinations["default"]
    assert (destination.agent, destination.retries, destination.cwd) == ("local", 1, "/srv")


def aliases(first, then, count):
    lines = [f"x-{n}: &a{n} " + then.replace("*", f"*a{n - 1}") for n in range(1, count)]
    return "\n".join([f"x-0: &a0 {first}", *lines, "jobs: {}"])


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        pytest.param("jobs: " + "[" * 1_000_000, "nested deeper", id="brackets"),
        pytest.param("- " * 1_000_000, "nested deeper", id="dashes"),
        pytest.param(aliases("x", "[*]", 100), "nested deeper", id="chained aliases"),
        pytest.param(aliases("x", "[*, *, *, *, *, *, *, *]", 20), "aliases expanded", id="many values"),
        pytest.param(aliases("x" * 100_000, "[*, *, *, *]", 7), "aliases expanded", id="long text"),
        pytest.param("#" * (32 * 2**20 + 1), "limit of 32 MiB", id="size"),
    ],
)
def test_a_file_past_a_limit_is_refused(text, limit):
    [found] = errors(text)
    assert limit in found


def test_a_long_list_of_errors_is_cut_short():
    found = errors("jobs:\n" + "".join(f"  j{n}: x\n" for n in range(150)))
    assert (len(found), found[-1]) == (101, "and 50 more errors")


def test_a_file_saved_on_windows_reads_like_a_clean_one(tmp_path):
    text = JOB + "    stdin: |\n      é\n      b\n"
    path = tmp_path / "jobs.yaml"
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert read_job_file(path) == parse_job_file(text, "jobs.yaml")


def test_a_file_that_cannot_be_read_as_text_is_refused_with_the_cause(tmp_path):
    path = tmp_path / "jobs.yaml"
    with pytest.raises(Invalid, match="cannot be read: No such file"):
        read_job_file(path)
    path.write_text(JOB + "    description: café\n", encoding="cp1252")
    with pytest.raises(Invalid, match=r"jobs\.yaml:6: the file is not UTF-8"):
        read_job_file(path)


def test_a_damaged_file_is_read_or_refused_by_line_and_never_crashes():
    pieces = [*"\n\t :-[]{}&*!|>'\"#@%?,~", "<<: ", "null", "\u2028", "\ud800", "? [a]\n", "---\n", ": ["]
    refusals = []
    for seed in range(600):
        chance = random.Random(seed)
        text = chance.choice(MANUAL_EXAMPLES)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice(pieces) + text[at + chance.choice([0, 1, 12]) :]
        try:
            parse_job_file(text, "f")
        except Invalid as error:
            refusals += str(error).splitlines()
    assert refusals
    assert [line for line in refusals if not re.match(r"f:\d+: \S", line)] == []


@pytest.mark.parametrize("example", MANUAL_EXAMPLES, ids=range(len(MANUAL_EXAMPLES)))
def test_the_manuals_examples_are_sound(example):
    assert parse_job_file(example, "f").jobs


def test_the_manual_names_every_key():
    manual, models = (DOCS / "job-file.md").read_text(), job_file_schema()["$defs"].values()
    assert [key for model in models for key in model.get("properties", ()) if f"`{key}`" not in manual] == []


def test_the_published_schema_is_the_generated_one():
    """To renew it: python -m owed.jobfile > docs/job-file.schema.json"""
    assert json.loads((DOCS / "job-file.schema.json").read_text()) == job_file_schema()
