"""What the HTTP API and its client agree on, beyond commands, results and views."""

from ipaddress import ip_address
from typing import Generic, TypeVar

from pydantic import BaseModel

from owed.commands import MOST_COMMAND_BYTES
from owed.errors import Invalid
from owed.views import Progress

T = TypeVar("T")

PREFIX = "/api/v1"
MOST_PER_PAGE = 1_000
MOST_JOBS_PER_STATUS = 10_000
"""Each page of `status` must look at every job, so it may be long."""
MOST_VALUES = 1_000_000
"""In one request, counted by its commas and opening brackets."""
TIME_HEADER = "Owed-Time"
"""On every answer: the time by the console's clock."""
API_OWNER = "api"
"""The default owner of a job that is put through the API."""


class Problem(BaseModel):
    """`code` names a kind of `owed.OwedError`."""

    code: str
    message: str


class ErrorBody(BaseModel):
    error: Problem


class Line(BaseModel, Generic[T]):
    """One line of a long task's answer, with one key. The last line is the report, or an error."""

    progress: Progress | None = None
    report: T | None = None
    error: Problem | None = None


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower().rstrip(".").rpartition(".")[2] == "localhost"


def check_size(command: bytes) -> bytes:
    # Each value costs a parser far more than its few bytes, and these marks bound how many there are.
    if len(command) > MOST_COMMAND_BYTES or sum(map(command.count, b",[{")) > MOST_VALUES:
        raise Invalid(
            f"the request is larger than the limit of {MOST_COMMAND_BYTES // 2**20} MiB"
            f" or of {MOST_VALUES:,} values:"
            " split the jobs among several files, each with its own owner"
        )
    return command
