import random
import re

import pytest
import tzlocal

from owed.crontab import import_crontab
from owed.errors import Invalid
from owed.jobfile import parse_job_file


@pytest.fixture
def imported(tmp_path):
    def run(text, name="tab", **options):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="")
        result = import_crontab(path, **{"agent": "web", "timezone": "UTC"} | options)
        assert all(f"# {note}\n" in result.job_file for note in result.notes)
        notes = [note.removeprefix(f"{path}:") for note in result.notes]
        return parse_job_file(result.job_file, "out.yaml"), notes

    return run


def destinations(job_file):
    return [job.destinations["default"] for job in job_file.jobs.values()]


def test_an_entry_becomes_a_job_that_starts_as_it_did_under_cron(imported):
    job_file, notes = imported("# Nightly\n# dump\n  30\t2 * *  7\t./dump.sh  -v # quiet \n")
    [job], [destination] = job_file.jobs.values(), destinations(job_file)
    assert (job.schedule, job.description) == ("30 2 * * 7", "Nightly dump")
    assert (job.supersede, job.catch_up, notes) == (True, "off", [])
    assert destination.model_dump(exclude_defaults=True) == {
        "agent": "web",
        "command": "./dump.sh  -v # quiet",
        "shell": "/bin/sh",
        "cwd": "~",
        "env": {"SHELL": "/bin/sh", "PATH": "/usr/bin:/bin"},
    }


def test_variables_apply_to_the_entries_below_them(imported):
    job_file, _ = imported(
        "@daily ./a\nSHELL=/bin/bash\nHOME = /srv\nPAD=' x '\nPORT=080 \nNONE=\"\"\nTZ=Asia/Tokyo\n"
        "@daily ./b\nCRON_TZ=Europe/Prague\nRANDOM_DELAY=5\n@daily A=1 ./c\n"
    )
    first, second, third = destinations(job_file)
    assert (first.shell, first.cwd, second.shell, second.cwd) == ("/bin/sh", "~", "/bin/bash", "/srv")
    assert [second.env[name] for name in ("PAD", "PORT", "NONE", "TZ")] == [" x ", "080", "", "Asia/Tokyo"]
    assert third.command == "A=1 ./c"
    assert [(job.timezone, job.jitter.seconds) for job in job_file.jobs.values()] == [
        ("UTC", 0),
        ("UTC", 0),
        ("Europe/Prague", 300),
    ]


@pytest.mark.parametrize(
    ("written", "command", "stdin"),
    [
        (r"./a $(date +\%F) \n", r"./a $(date +%F) \n", None),
        (r"./mail joe%Joe,%%100\% done", "./mail joe", "Joe,\n\n100% done\n"),
        ("./a $(date +%F)", "./a $(date +", "F)\n"),
        ("./a%b%", "./a", "b\n"),
        (r"./a \\%b", r"./a \\", "b\n"),
    ],
)
def test_a_bare_percent_starts_the_input_and_is_reported(imported, written, command, stdin):
    job_file, notes = imported(f"@daily {written}\n")
    [destination] = destinations(job_file)
    assert (destination.command, destination.stdin) == (command, stdin)
    assert any("bare %" in note for note in notes) == (stdin is not None)


@pytest.mark.parametrize(
    ("line", "note"),
    [
        ("@reboot ./start", "not imported: @reboot"),
        ("61 * * * * ./a", "not imported: schedule:"),
        ("0~30 * * * * ./a", "not imported: schedule:"),
        ("0 0 12 * * * ./a", "not imported: there are more than five"),
        ("* * * * ./a", "not imported: this is neither"),
        ("30\xa02 * * * 5 ./a", "not imported: this is neither"),
        ("export A=1", "not imported: this is neither"),
        ("@daily %input", "not imported: command:"),
        ("OWED_URL=x", "not imported: variables that start with OWED_"),
        ("LOGNAME=joe", "not imported: cron does not let"),
        ("MAILTO=ops", "MAILTO does not carry over"),
        ("PATH=$PATH:/opt/bin", "PATH is kept as written"),
        ("PGPASSWORD=hunter2", "PGPASSWORD looks like a secret"),
        ("DB=postgres://joe:hunter2@db/x", "DB looks like a secret"),
    ],
)
def test_what_cannot_carry_over_is_reported_by_line(imported, line, note):
    job_file, [found] = imported(f"@daily ./kept\n{line}\n")
    assert found.startswith(f"2: {note}")
    assert "hunter2" not in found
    assert len(job_file.jobs) == 1


def test_cronies_logging_and_mail_options_are_not_part_of_the_command(imported):
    job_file, _ = imported("-0 1 * * * -n ./a -n\n")
    assert destinations(job_file)[0].command == "./a -n"


def test_only_the_comment_directly_above_describes_a_job(imported):
    job_file, _ = imported(
        "# Far\n\n@daily ./a\n# Old\n#0 1 * * * ./old\n@daily ./b\n# m h dom mon dow command\n@daily ./c\n"
        "#####\n## Near ##\n@daily ./d\n@daily ./e\n"
    )
    assert [job.description for job in job_file.jobs.values()] == [None, None, None, "Near", None]


@pytest.mark.parametrize(
    ("text", "options", "agents"),
    [
        ("@daily root ./a\n@daily www-data php b\n", {}, ["web-root", "web-www-data"]),
        ("# m h dom mon dow user command\n@daily joe ./a\n", {}, ["web-joe"]),
        ("@daily joe ./a\n", {"name": "cron.d/app"}, ["web-joe"]),
        ("@daily joe ./a\n", {"system": True}, ["web-joe"]),
        ("@daily php ./a\n", {"system": False}, ["web"]),
        ("@daily php ./a\n@daily /bin/b c\n", {}, ["web", "web"]),
        ("# m h  dom mon dow   command\n@daily php ./a\n", {}, ["web"]),
    ],
)
def test_each_user_of_a_system_crontab_gets_an_agent_of_their_own(imported, text, options, agents):
    job_file, _ = imported(text, **options)
    assert [destination.agent for destination in destinations(job_file)] == agents


@pytest.mark.parametrize("text", ["@daily deploy ./a\n", "@daily root ./a\n@daily /bin/b\n"])
def test_an_ambiguous_format_asks_for_the_flag(imported, text):
    with pytest.raises(Invalid, match=r"tab:1: cannot tell whether .* --system .* --user"):
        imported(text)


@pytest.mark.parametrize(
    ("command", "readable"),
    [
        ("/usr/local/bin/backup_db.sh > /var/log/b.log 2>&1", "backup-db"),
        ("cd /srv && A=1 nice -n 10 python3 manage.py clearsessions", "manage-clearsessions"),
        ("test -x /bin/a || ( cd / && run-parts --report /etc/cron.daily )", "run-parts-cron-daily"),
        ("curl -u hunter2 https://example.org/token", "curl"),
        ("$JOB", "job"),
    ],
)
def test_a_name_says_what_the_command_runs(imported, command, readable):
    [name] = imported(f"@daily {command}\n", system=False)[0].jobs
    assert re.fullmatch(f"{readable}-[0-9a-f]{{6}}", name)


def test_names_survive_edits_to_other_lines_and_differ_between_files_and_agents(imported):
    def names(text, **options):
        return set(imported(text, **options)[0].jobs)

    alone = names("@daily ./a\n")
    among_others = names("A=1\n@hourly ./a\n# Why\n@daily ./a\n@daily ./a\n")
    assert alone < among_others
    assert len(among_others) == 3
    assert alone.isdisjoint(names("@daily ./a\n", name="other") | names("@daily ./a\n", agent="db"))


def test_crontabs_of_one_name_in_two_folders_have_different_owners(imported):
    assert imported("@daily ./a", name="x/tab")[0].owner != imported("@daily ./a", name="y/tab")[0].owner


def test_the_hosts_zone_is_written_out(imported, monkeypatch):
    with monkeypatch.context() as host:
        host.setenv("TZ", "Asia/Tokyo")
        tzlocal.reload_localzone()
        [job] = imported("@daily ./a", timezone=None)[0].jobs.values()
    tzlocal.reload_localzone()
    assert job.timezone == "Asia/Tokyo"


def test_a_crontab_saved_on_windows_reads_like_a_clean_one(imported):
    assert imported("\ufeffA=1\r\n\r\n@DAILY ./a\r\n") == imported("A=1\n\n@daily ./a\n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        pytest.param("# nothing\n", "no entry that can become a job", id="empty"),
        pytest.param("CRON_TZ=Mars/Base\n@daily ./a\n", "tab:2: not imported: timezone", id="zone"),
        pytest.param("#" * (2**20 + 1), "limit of 1 MiB", id="size"),
        pytest.param(f"A={'x' * 60_000}\n" + "@daily ./a\n" * 200, "limit of 8,000,000", id="output"),
    ],
)
def test_a_crontab_that_gives_no_usable_job_file_is_refused(imported, text, cause):
    with pytest.raises(Invalid, match=cause):
        imported(text)


@pytest.mark.parametrize("seed", range(8))
def test_any_command_and_value_reads_back_as_written(imported, seed):
    chance = random.Random(seed)
    pieces = [*" \t:#'\"{}[]&*!|>@`~-=é😀\x1b\x85\u2028\ufeff", ": ", " #", "null", "<<", "1.10", r"\n"]
    texts = [f"./{''.join(chance.choices(pieces, k=chance.randint(0, 8)))}x" for _ in range(60)]
    job_file, _ = imported("".join(f"V={text[2:]}\n# {text}\n@daily {text}\n" for text in texts))
    assert [destination.command for destination in destinations(job_file)] == texts
    assert [each.env["V"] for each in destinations(job_file)] == [text[2:].lstrip(" \t") for text in texts]


@pytest.mark.parametrize("seed", range(8))
def test_every_entry_of_a_damaged_crontab_becomes_a_job_or_is_reported(imported, seed):
    chance = random.Random(seed)
    lines = ["@daily root ./sound"]
    for _ in range(150):
        line = chance.choice(["*/5 1-3 * jan mon root ./a b", "@weekly joe a%b", "0 0 1,15 * * root x"])
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(1, len(line))
            line = line[:at] + chance.choice([*" \t*/-,%\\@09L~#\0\x0b\xa0٣", ""]) + line[at + 1 :]
        lines.append(line)
    job_file, notes = imported("\n".join(lines), system=seed % 2 == 0)
    assert len(job_file.jobs) + sum(": not imported: " in note for note in notes) == len(lines)
