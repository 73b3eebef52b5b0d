"""What any HTTP caller can rely on: one error shape, limits, and the schema."""

import json
import re
import socket
from urllib.parse import urlsplit

from owed.commands import MOST_COMMAND_BYTES
from owed_console.limits import MOST_BODY_BYTES

W = "/api/v1/workspaces/default"
BAD_REQUESTS = [
    ("GET", "/api/v1/nothing", None, 404, "not_found", "no such route"),
    ("GET", "/docs", None, 404, "not_found", "no such route"),
    ("PATCH", f"{W}/jobs", None, 405, "invalid", "Not Allowed"),
    ("GET", f"{W}/jobs?limit=1001", None, 400, "invalid", "limit"),
    ("GET", f"{W}/jobs/a%00b", None, 400, "invalid", "is not a name"),
    ("GET", f"{W}/periods?state=lost", None, 400, "invalid", "state"),
    ("GET", f"{W}/periods?period=2025-09-02&from=2025-09-01", None, 400, "invalid", "not both"),
    ("GET", f"{W}/tokens?cursor=%00", None, 400, "invalid", "cursor"),
    ("GET", "/api/v1/workspaces/nowhere/jobs", None, 404, "not_found", "nowhere"),
    ("POST", "/api/v1/workspaces/nowhere/audit", None, 404, "not_found", "nowhere"),
    ("POST", f"{W}/commands/recover", b"", 400, "invalid", "job: this is required"),
    ("POST", f"{W}/commands/recover", b"{", 400, "invalid", "Invalid JSON"),
    ("POST", f"{W}/commands/recover", b"\xff", 400, "invalid", "Invalid JSON"),
    ("POST", f"{W}/commands/recover", b"[" * 100_000, 400, "invalid", "recursion limit"),
    ("POST", f"{W}/commands/recover", b'{"job": "\\ud800"}', 400, "invalid", "Invalid JSON"),
    ("POST", f"{W}/commands/recover", b'{"job": "a", "dryrun": 1}', 400, "invalid", "dryrun: unknown key"),
    ("POST", f"{W}/commands/recover", b'{"job": "a", "type": "remove_jobs"}', 400, "invalid", "type"),
    (
        "POST",
        f"{W}/commands/reopen",
        b'{"job": "a", "reason": " "}',
        400,
        "invalid",
        "reason: the value is blank",
    ),
    ("PUT", f"{W}/jobs/a", b'{"schedule": "61 * * * *", "agent": "a", "handler": "h"}', 400, "invalid", "61"),
]


def test_every_error_has_one_shape_and_names_its_cause(lone_console, settings):
    with lone_console.http(settings.api()[1]) as http:
        for method, path, body, status, code, cause in BAD_REQUESTS:
            response = http.request(method, path, content=body)
            message = response.json()["error"]["message"]
            assert response.json() == {"error": {"code": code, "message": message}}, path
            assert (response.status_code, cause in message) == (status, True), (path, message)


def status_before_any_body(console, token, command, size):
    """Announce a body and never send it."""
    address = urlsplit(console.url)
    with socket.create_connection((address.hostname, address.port), timeout=10) as wire:
        wire.sendall(
            f"POST {W}/commands/{command} HTTP/1.1\r\nHost: test\r\n"
            f"Authorization: Bearer {token}\r\nContent-Length: {size}\r\n\r\n".encode()
        )
        return int(wire.recv(100).split()[1])


def test_a_body_is_read_only_after_its_token_role_and_size_are_checked(console, settings):
    admin = settings.api()[1]
    with console.client() as client:
        viewer = client.create_token("wall").token
    assert status_before_any_body(console, "wrong", "recover", 10) == 401
    assert status_before_any_body(console, viewer, "recover", 10) == 403
    assert status_before_any_body(console, admin, "recover", MOST_BODY_BYTES + 1) == 413
    assert status_before_any_body(console, admin, "apply_jobs", MOST_COMMAND_BYTES + 1) == 413

    with console.http(admin) as http:
        two_mebibytes = [b" " * 2**16] * 32
        assert http.post(f"{W}/commands/recover", content=iter(two_mebibytes)).status_code == 413
        assert http.post(f"{W}/commands/apply_jobs", content=iter(two_mebibytes)).status_code == 400


def test_an_unforeseen_fault_keeps_the_shape_and_tells_only_the_log(lone_console, settings, database, caplog):
    database.execute("ALTER TABLE set_aside DROP COLUMN cause")
    secret = settings.api()[1]
    with lone_console.http(secret) as http:
        response = http.get("/api/v1/set-aside")
    assert (response.status_code, response.json()["error"]["code"]) == (500, "error")
    assert "column" not in response.text
    lone_console.until(lambda: "UndefinedColumn" in caplog.text)
    assert secret not in caplog.text


def test_the_schema_is_whole_and_gives_each_route_its_token_body_and_errors(lone_console):
    with lone_console.http() as http:
        document = http.get("/openapi.json").json()
    named = set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(document)))
    assert named <= set(document["components"]["schemas"])
    assert "HTTPValidationError" not in named
    for path, operations in document["paths"].items():
        for operation in operations.values():
            assert ("security" in operation) == path.startswith("/api/"), path
            assert "ErrorBody" in json.dumps(operation["responses"]["4XX"]), path
            assert "requestBody" in operation or "/commands/" not in path
