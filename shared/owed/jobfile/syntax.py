"""YAML's syntax errors, said in terms of what to change."""

import json
import re

import yaml

from owed.jobfile.source import Problem
from owed.jobfile.tree import TOO_DEEP, Node, Unreadable, read_documents

# `*name` is an alias; any other value that starts with * or @ is a schedule that YAML cannot read.
_BARE_SCHEDULE = re.compile(r"^( *schedule: +)((?:@|\*(?![\w-]))[^#\n]{0,500})", re.MULTILINE)
_BARE_VALUE = re.compile(r"\s*([\w.-]+): +(\S.*)")
_FORBIDDEN = re.compile("[^\t\n\r -~\x85\xa0-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def read_yaml(text: str, problems: list[Problem]) -> list[Node] | None:
    """The file's documents, or None if its syntax is broken. Either way, `problems` gains what was found."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if forbidden := _FORBIDDEN.search(text):
        cause = f"YAML does not allow the character U+{ord(forbidden[0]):04X}; is this UTF-8 text?"
        problems.append(Problem(text.count("\n", 0, forbidden.start()) + 1, "", cause))
        return None
    try:
        return _read_past_bare_schedules(text, problems)
    except Unreadable as error:
        problems.append(error.problem)
    except yaml.MarkedYAMLError as error:
        problems.append(_explain(error, text.split("\n")))
    return None


def _read_past_bare_schedules(text: str, problems: list[Problem]) -> list[Node]:
    """An unquoted schedule is the commonest slip, so it must not hide the file's other errors."""
    try:
        return read_documents(text, problems)
    except yaml.MarkedYAMLError:
        if not _BARE_SCHEDULE.search(text):
            raise
    lines = text.split("\n")
    for index, line in enumerate(lines):
        if bare := _BARE_SCHEDULE.match(line):
            quoted = json.dumps(bare[2].strip(), ensure_ascii=False)
            cause = f"YAML cannot read a value that starts with {bare[2][0]}; quote it: schedule: {quoted}"
            problems.append(Problem(index + 1, "schedule", cause))
            lines[index] = bare[1] + quoted
    return read_documents("\n".join(lines), problems)


def _explain(error: yaml.MarkedYAMLError, lines: list[str]) -> Problem:
    # An unclosed quote or bracket is noticed far below the line that opened it.
    unclosed = any(part in (error.context or "") for part in ("quoted scalar", "flow", "simple key"))
    mark = error.context_mark if unclosed else error.problem_mark
    index = min(mark.line if mark else 0, len(lines) - 1)
    line, cause = lines[index], f"not valid YAML ({error.problem})"
    if "nesting depth" in cause:  # The scanner reads ahead, and can meet its own limit before ours.
        return Problem(index + 1, "", TOO_DEEP)
    if "\t" in line[: len(line) - len(line.lstrip())]:
        return Problem(index + 1, "", "the line is indented with a tab; YAML needs spaces")
    # A key with the wrong space after it reads as text that runs on, so the error shows on the next line.
    for near in range(max(index - 1, 0), index + 1):
        if "\xa0" in lines[near]:
            return Problem(near + 1, "", f"{cause}; the line has a no-break space, and YAML needs plain ones")
    if line.startswith("```"):
        return Problem(index + 1, "", "remove the ``` lines, which belong to the page that this came from")
    bare = _BARE_VALUE.match(line)
    if "simple key" in (error.context or ""):
        return Problem(index + 1, "", f"{cause}; write `key: value`, with a space after the colon")
    if bare and (bare[2][0] in "*@`%[{\"'&|>" or ": " in f"{bare[2]} "):
        advice = "close every quote and bracket, and quote text that has `: ` in it or starts with a symbol"
        return Problem(index + 1, bare[1], f"{cause}; {advice}")
    return Problem(index + 1, "", f"{cause}; check the indentation and colons here and on the line above")
