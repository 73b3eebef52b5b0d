"""Reading RabbitMQ's URL. No error quotes it, since it holds a password."""

import re

from yarl import URL

from owed.errors import Invalid


def broker_addresses(urls: str, setting: str = "OWED_BROKER_URL") -> list[URL]:
    """One URL, or one for each node of a cluster, with commas between."""
    return [broker_address(url, setting) for url in re.split(r"\s*,\s*(?=\w+://)", urls)]


def virtual_host(urls: str) -> str:
    return broker_addresses(urls)[0].path[1:] or "/"


def broker_address(url: str, setting: str = "OWED_BROKER_URL") -> URL:
    try:
        address = URL(url)
    except ValueError:
        address = URL()
    # A bare / ? or # in the password ends the host early, and its start would be shown as the port.
    cut_short = address.password is None and "@" in url
    if address.scheme not in ("amqp", "amqps") or not address.host or cut_short:
        raise Invalid(
            f"{setting} must read amqp://USER:PASSWORD@HOST:PORT/VHOST (or amqps://),"
            " with the password percent-encoded"
        )
    return address
