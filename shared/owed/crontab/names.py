"""Names for imported jobs: what the command runs, then a digest that keeps it apart from others."""

import hashlib
import json
import re

_PREPARATIONS = frozenset(
    {"cd", "test", "[", "[[", "sleep", "source", ".", "export", "set", "umask", "command", "if", "fi"}
)
_WRAPPERS = re.compile(
    r"env|nice|ionice|nohup|timeout|flock|chronic|exec|sudo|then|(ba|z)?sh|python[0-9.]*|perl|php|ruby|node"
    r"|[0-9]+[smhd]?|.*\.lock"
)
_SCRIPT_ENDING = re.compile(r"\.(sh|bash|py|pl|php|rb|js)$")
_MOST_WORDS = 3
_MOST_READABLE_CHARACTERS = 48


def job_name(command: str, identity: tuple[str, ...]) -> str:
    """The name depends on no other line, so it survives edits elsewhere in the crontab."""
    digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:6]
    steps = [step.split() for step in re.split(r"&&|[;|()]", command.partition(" #")[0])]
    telling = (_telling_words(step) for step in steps if step and step[0] not in _PREPARATIONS)
    words = next(filter(None, telling), [])
    readable = "-".join(re.findall(r"[a-z0-9]+", " ".join(words).lower()))
    return f"{readable[:_MOST_READABLE_CHARACTERS].rstrip('-') or 'job'}-{digest}"


def _telling_words(step: list[str]) -> list[str]:
    """The program and its first arguments. After an option only paths count: a value may be a secret."""
    words: list[str] = []
    after_option = False
    for written in step:
        if "<" in written or ">" in written or len(words) == _MOST_WORDS:
            break
        word = written.strip("\"'")
        last_part = word.rstrip("/").rpartition("/")[2]
        if word.startswith("-"):
            after_option = bool(words)
        elif after_option and not word.startswith("/"):
            continue
        elif not (re.search("[=:]", word) or "$" in last_part or _WRAPPERS.fullmatch(last_part)):
            words.append(_SCRIPT_ENDING.sub("", last_part))
    return words
