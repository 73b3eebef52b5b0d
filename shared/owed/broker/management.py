"""Calls to RabbitMQ's HTTP API."""

import ssl

import httpx

from owed.errors import Invalid, Unavailable


class NotOnBroker(Unavailable):
    """RabbitMQ has no such user, virtual host or queue."""


def call_management(
    management_url: str, method: str, path: str, body: object = None, *, timeout_seconds: float = 60
) -> httpx.Response:
    """Send one request to `/api/PATH`. Anything but success is an error."""
    url = management_address(management_url)
    api = url.copy_with(userinfo=b"", query=None, path=f"{url.path.rstrip('/')}/api/")  # httpx logs the URL.
    try:
        return httpx.request(
            method,
            api.join(path),
            auth=(url.username, url.password),
            json=body,
            timeout=timeout_seconds,
            trust_env=False,  # A proxy would see the password.
            # Without TLS, loading certificates would cost more than the call.
            verify=url.scheme == "https" and ssl.create_default_context(cafile=url.params.get("cafile")),
        ).raise_for_status()
    except httpx.HTTPStatusError as error:
        kind = NotOnBroker if error.response.status_code == httpx.codes.NOT_FOUND else Unavailable
        raise kind(f"RabbitMQ refused {method} {path}: {error.response.text[:500]}") from None
    except (httpx.HTTPError, OSError) as error:
        raise Unavailable(f"cannot reach RabbitMQ's HTTP API at {api.netloc.decode()}: {error}") from None


def management_address(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or not url.password:
        raise Invalid(
            "OWED_BROKER_MANAGEMENT_URL must read http://USER:PASSWORD@HOST:PORT (or https://),"
            " with the password percent-encoded"
        )
    return url
