"""Reads a job file whole, or refuses it whole."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from owed.clock import Clock
from owed.errors import Invalid
from owed.fields import Label, check_name
from owed.jobfile.causes import problems_of, unknown_key
from owed.jobfile.source import Problem, read_text, refusal
from owed.jobfile.syntax import read_yaml
from owed.jobfile.tree import Node
from owed.jobfile.values import job_values, text_values
from owed.jobs import JobDefinition

MOST_FILE_BYTES = 32 * 2**20
_MOST_PROBLEMS = 1_000
_OWNER: TypeAdapter[str] = TypeAdapter(Label)
_NO_JOBS = "to say that this owner has none, write `jobs: {}`"


@dataclass(frozen=True)
class JobFile:
    owner: str
    jobs: dict[str, JobDefinition]


def read_job_file(path: Path, *, clock: Clock | None = None) -> JobFile:
    return parse_job_file(read_text(path, MOST_FILE_BYTES), str(path), clock=clock)


def parse_job_file(text: str, name: str, *, clock: Clock | None = None) -> JobFile:
    """Raises one `Invalid` that lists every error. `name` labels them, and gives the default owner."""
    if len(text) > MOST_FILE_BYTES:
        raise Invalid(f"{name}: the file is larger than the limit of {MOST_FILE_BYTES // 2**20} MiB")
    problems: list[Problem] = []
    documents = read_yaml(text, problems)
    top = {} if documents is None else _top_level(documents, problems)
    owner = _owner(top.get("owner") or Node(Path(name).name, 1), problems)
    jobs = _jobs(top["jobs"], (clock or Clock()).now().year, problems) if "jobs" in top else {}
    if problems:
        raise refusal(name, problems)
    return JobFile(owner, jobs)


def _top_level(documents: list[Node], problems: list[Problem]) -> dict[str, Node]:
    if not documents:
        problems.append(Problem(1, "jobs", f"the file is empty; {_NO_JOBS}"))
        return {}
    if len(documents) > 1:
        problems.append(Problem(documents[1].line, "", "a job file is one YAML document; remove the ---"))
    top = documents[0].value
    if not isinstance(top, dict):
        cause = "a job file is a mapping that starts with `jobs:`; for a crontab, use `owed import crontab`"
        problems.append(Problem(documents[0].line, "jobs", cause))
        return {}
    if "jobs" not in top:
        problems.append(Problem(documents[0].line, "jobs", "this key is required; the jobs go under it"))
    for key, node in top.items():
        if key not in ("jobs", "owner") and not key.startswith("x-"):
            problems.append(Problem(node.line, key, unknown_key(key, ("jobs", "owner", "x-..."))))
    return top


def _owner(node: Node, problems: list[Problem]) -> str:
    try:
        return _OWNER.validate_python(text_values(node))
    except ValidationError as error:
        problems += problems_of(error, "owner", node)
        return ""


def _jobs(node: Node, year: int, problems: list[Problem]) -> dict[str, JobDefinition]:
    if not isinstance(node.value, dict):
        cause = f"no jobs are listed; {_NO_JOBS}" if node.is_null else "expected a mapping of names to jobs"
        problems.append(Problem(node.line, "jobs", cause))
        return {}
    jobs = {}
    for name, entry in node.value.items():
        if len(problems) > _MOST_PROBLEMS:
            break
        if job := _job(name, entry, year, problems):
            jobs[name] = job
    return jobs


def _job(name: str, node: Node, year: int, problems: list[Problem]) -> JobDefinition | None:
    try:
        check_name(name)
    except Invalid as error:
        problems.append(Problem(node.line, "jobs", str(error)))
    try:
        job = JobDefinition.model_validate(job_values(node))
        job.check_calendar(year)
    except ValidationError as error:
        problems += problems_of(error, name, node)
    except Invalid as error:
        line = node.value["calendar"].line if isinstance(node.value, dict) else node.line
        problems.append(Problem(line, f"{name}.calendar", str(error)))
    else:
        return job
    return None
