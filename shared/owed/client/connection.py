"""Requests to the HTTP API: addresses, paging, repeats, and faults in plain words."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any, Self, TypeVar
from uuid import uuid4

import httpx
from pydantic import BaseModel, ValidationError

from owed.api import MOST_PER_PAGE, PREFIX, TIME_HEADER, ErrorBody, Line, check_size, is_loopback
from owed.clock import Clock
from owed.commands import Command
from owed.errors import Invalid, Unavailable, error_of
from owed.fields import check_name
from owed.settings import Settings
from owed.tokens import SECRET_PATTERN
from owed.views import Page, Progress

M = TypeVar("M", bound=BaseModel)
OnProgress = Callable[[Progress], object]

# Longer than the console waits for the ledger, so that the console's own verdict arrives.
_TIMEOUT = httpx.Timeout(90, connect=5)
_LONG_TASK_TIMEOUT = httpx.Timeout(90, connect=5, read=3_600)
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
_MAY_HAVE_CHANGED = "The request may have been carried out: check before you repeat it"


class _NoAnswer(Unavailable):
    """The request may have arrived, but no answer of the console's came back."""


class Connection:
    """The part of `Client` that speaks HTTP."""

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        workspace: str | None = None,
        settings: Settings | None = None,
    ) -> None:
        given = {name: value for name, value in (("url", url), ("token", token)) if value is not None}
        if not all(given.values()):  # A caller's unset variable must not end up as the home's admin.
            raise Invalid("the url or the token is empty: give a value, or None for the default")
        settings = (settings or Settings.load()).model_copy(update=given)
        self.url, secret = settings.api()
        self.workspace = check_name(settings.workspace if workspace is None else workspace)
        address = _address(self.url)
        if not re.fullmatch(SECRET_PATTERN, secret.strip()):
            raise Invalid("the token holds characters that no token has: copy it again")
        self._answered_at: str | None = None
        self._http = httpx.Client(
            base_url=self.url + PREFIX,
            headers={"Authorization": f"Bearer {secret.strip()}", "Content-Type": "application/json"},
            timeout=_TIMEOUT,
            # Given a transport, httpx ignores the environment's proxies. Plain HTTP loads no certificates.
            transport=httpx.HTTPTransport(verify=address.scheme == "https")
            if is_loopback(address.host)
            else None,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def now(self) -> datetime:
        """The installation's time as of its latest answer; before any, this host's."""
        return datetime.fromisoformat(self._answered_at) if self._answered_at else Clock().now()

    def _path(self, *names: str, workspace: str | None = None) -> str:
        """A path in the workspace. A name holds nothing that means something in a URL."""
        names = (self.workspace if workspace is None else workspace, *names)
        return "/workspaces/" + "/".join(map(check_name, names))

    def _get(self, answer: type[M], path: str, /, **query: Any) -> M:
        return self._request("GET", path, answer, query=query)

    def _pages(self, item: type[M], path: str, /, *, limit: int | None = None, **query: Any) -> Iterator[M]:
        """Each item, or the first `limit`, fetching a page only when it is reached."""
        cursor = None
        while limit is None or limit > 0:
            size = min(limit or MOST_PER_PAGE, MOST_PER_PAGE)
            page = self._get(Page[item], path, cursor=cursor, limit=size, **query)  # type: ignore[valid-type]
            yield from page.items[:limit]
            if (cursor := page.next) is None:
                return
            limit = None if limit is None else limit - len(page.items)

    def _all(self, item: type[M], path: str, /, **query: Any) -> list[M]:
        """A list that is short enough to come as one page."""
        return self._get(Page[item], path, **query).items  # type: ignore[valid-type]

    def _command(self, command: Command, answer: type[M], *, workspace: str | None = None) -> M:
        return self._once("POST", self._path("commands", command.type, workspace=workspace), answer, command)

    def _once(
        self, method: str, path: str, answer: type[M], body: BaseModel | None = None, /, **query: Any
    ) -> M:
        """Send a command, and once more if its answer is lost: the key has it applied only once."""
        key = uuid4().hex
        try:
            return self._request(method, path, answer, body=body, query=query, key=key)
        except _NoAnswer as lost:
            try:
                return self._request(method, path, answer, body=body, query=query, key=key)
            except Unavailable:  # Whatever it says of the second try, the first may have been applied.
                raise Unavailable(str(lost)) from None

    def _request(
        self,
        method: str,
        path: str,
        answer: type[M],
        *,
        body: BaseModel | None = None,
        query: dict[str, Any] | None = None,
        key: str | None = None,
    ) -> M:
        with self._plainly(changes=method != "GET"):
            response = self._http.request(
                method,
                path,
                params={name: value for name, value in (query or {}).items() if value is not None},
                content=check_size(body.model_dump_json(exclude_defaults=True).encode()) if body else None,
                headers={"Idempotency-Key": key} if key else None,
            )
            _raise_error(response)
            self._answered_at = response.headers.get(TIME_HEADER)
            return answer.model_validate_json(response.content)

    def _long_task(self, path: str, report: type[M], progress: OnProgress | None, /, **query: Any) -> M:
        for line in self._lines(path, Line[report], query):  # type: ignore[valid-type]
            if line.error:
                raise error_of(line.error.code, line.error.message)
            if line.report:
                return line.report
            if line.progress and progress:
                progress(line.progress)
        raise Unavailable(f"the console at {self.url} stopped before its report: run this again")

    def _lines(self, path: str, line: type[M], query: dict[str, Any]) -> Iterator[M]:
        with (
            self._plainly(changes=False),
            self._http.stream("POST", path, params=query, timeout=_LONG_TASK_TIMEOUT) as response,
        ):
            _raise_error(response)
            yield from map(line.model_validate_json, response.iter_lines())

    @contextmanager
    def _plainly(self, *, changes: bool) -> Iterator[None]:
        outcome = f". {_MAY_HAVE_CHANGED}" if changes else ""
        try:
            yield
        except _NEVER_SENT as error:
            raise Unavailable(
                f"cannot reach the console at {self.url} ({_cause(error)}), so nothing was changed:"
                " start it with `owed dev` or `owed serve`, or check OWED_URL"
            ) from None
        except httpx.HTTPError as error:
            raise _NoAnswer(f"no answer from the console at {self.url} ({_cause(error)}){outcome}") from None
        except ValidationError:
            raise _NoAnswer(
                f"what answers at {self.url} is not Owed's API: check OWED_URL{outcome}"
            ) from None


def _address(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL:
        address = httpx.URL()
    if address.scheme not in ("http", "https") or not address.host or address.userinfo or address.query:
        raise Invalid("OWED_URL must read http://HOST:PORT or https://HOST; the token goes in OWED_TOKEN")
    return address


def _raise_error(response: httpx.Response) -> None:
    if response.is_success:
        return
    try:
        problem = ErrorBody.model_validate_json(response.read()).error
    except ValidationError:  # A proxy's page, or another program's.
        raise httpx.HTTPError(f"something else there said HTTP {response.status_code}") from None
    raise error_of(problem.code, problem.message)


def _cause(error: Exception) -> str:
    return str(error).rstrip(".") or type(error).__name__
