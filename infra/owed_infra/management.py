"""Calls to RabbitMQ's HTTP API."""

import httpx

from owed.errors import Unavailable

TIMEOUT_SECONDS = 60


def call_management(management_url: str, method: str, path: str, body: object = None) -> httpx.Response:
    """Send one request to `/api/PATH`. Anything but success is an error."""
    url = httpx.URL(management_url)
    try:
        return httpx.request(
            method,
            url.copy_with(userinfo=b"", path="/").join(f"api/{path}"),  # httpx logs the URL.
            auth=(url.username, url.password),
            json=body,
            timeout=TIMEOUT_SECONDS,
            trust_env=False,  # Loopback needs no proxy.
            verify=url.scheme == "https",  # Loading certificates would cost more than the call.
        ).raise_for_status()
    except httpx.HTTPStatusError as error:
        raise Unavailable(f"RabbitMQ refused {method} {path}: {error.response.text}") from None
    except httpx.HTTPError as error:
        raise Unavailable(f"Cannot reach RabbitMQ's HTTP API on port {url.port}: {error}") from None
