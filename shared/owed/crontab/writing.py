"""The text of an imported job file."""

import textwrap
from collections.abc import Mapping
from pathlib import Path

import yaml

from owed.terminal import printable


class _Dumper(yaml.CSafeDumper):
    """Keeps every value on one line, so that a job can be indented and edited as a block."""


def _text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style=None if text.isprintable() else '"')


_Dumper.add_representer(str, _text)


def _yaml(value: Mapping[str, object]) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=-1)


def job_text(name: str, job: Mapping[str, object]) -> str:
    return textwrap.indent(_yaml({name: job}), "  ")


def job_file_text(
    crontab: Path, agent: str, users_by_agent: dict[str, str], job_texts: list[str], notes: list[str]
) -> str:
    comments = [f"Imported from {crontab}."]
    comments += [f"As user {user}, start: owed agent run {name}" for name, user in users_by_agent.items()]
    if not users_by_agent:
        comments.append(f"As the crontab's user, start: owed agent run {agent}")
    if notes:
        comments += ["", "To check:", *notes]
    head = "".join(f"# {printable(comment)}".rstrip() + "\n" for comment in comments)
    # Crontabs in different folders often share a name, and must not prune each other's jobs.
    owner = f"crontab:{agent}:{printable(str(crontab.absolute()))[-300:]}"
    return f"{head}\n{_yaml({'owner': owner})}jobs:\n" + "\n".join(job_texts)
