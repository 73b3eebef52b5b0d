"""The doctor's rounds: the settings, what the console reports, and the servers as this host finds them."""

import os
from collections.abc import Callable, Iterator
from difflib import get_close_matches

import uvloop

from owed.client import Client
from owed.clock import Clock
from owed.errors import Denied, OwedError
from owed.monitoring import Check, clock_check, fault, ok, warning
from owed.receivers import PREFIX, read_receivers
from owed.settings import Settings

_ORDER = ("settings", "postgresql", "fsync", "schema", "rabbitmq", "api", "token", "clock", "services")


def examine() -> list[Check]:
    try:
        settings = Settings.load()
    except OwedError as error:
        return [fault("settings", str(error), "mend or unset it: nothing else can be checked until then")]
    checks, clock = list(_settings(settings)), Clock()
    database, broker = _known(settings.database), _known(settings.broker)
    if not (database or broker or _known(lambda: settings.url or settings.api()[0])):
        detail = f"no address is set, and nothing has been started in {settings.home}"
        return [*checks, fault("api", detail, "run `owed dev`, or set OWED_URL and OWED_TOKEN")]
    checks += _console(settings, clock)
    if database:
        checks += _database(database, clock, ledger_too=all(each.check != "services" for each in checks))
    if broker:
        from owed.broker.checkup import check_broker

        checks.append(uvloop.run(check_broker(broker, publishing=bool(database))))
    distinct = {(each.check, each.detail): each for each in checks}.values()
    return sorted(
        distinct, key=lambda each: _ORDER.index(each.check) if each.check in _ORDER else len(_ORDER)
    )


def _known(setting: Callable[[], str]) -> str | None:
    try:
        return setting()
    except OwedError:
        return None


def _settings(settings: Settings) -> Iterator[Check]:
    known = [f"OWED_{field.upper()}" for field in Settings.model_fields]
    for name in sorted(map(str.upper, os.environ)):
        if name.startswith("OWED_") and name not in known and not name.startswith(PREFIX):
            for near in get_close_matches(name, known, n=1, cutoff=0.85):
                yield warning("settings", f"{name} is not a setting", f"did you mean {near}?")
    try:
        read_receivers(settings.receivers)
        settings.heartbeat()
    except OwedError as error:
        yield fault("settings", str(error), "mend or unset it: the dispatcher does not start with it")
    else:
        yield ok("settings", f"the settings can be read; the home is {settings.home}")


def _console(settings: Settings, clock: Clock) -> Iterator[Check]:
    try:
        with Client(settings=settings) as client:
            token = client.whoami()
            yield ok("api", f"the console answers at {client.url}")
            yield ok("token", f"{token.name} is {token.role} of {token.workspace or 'the installation'}")
            asked = clock.now()
            checkup = client.doctor(installation=token.workspace is None)
            yield clock_check("this host and the console", checkup.at, asked, clock.now())
            yield from checkup.checks
    except Denied as error:
        yield fault("token", str(error), "check OWED_TOKEN and OWED_WORKSPACE")
    except OwedError as error:
        yield fault("api", str(error), "`owed serve` runs the console; `owed doctor` on its host sees more")


def _database(url: str, clock: Clock, *, ledger_too: bool) -> list[Check]:
    from owed_ledger.reading.reader import Reader
    from owed_ledger.reading.server_checkup import check_database, check_ledger

    checks = check_database(url, clock, "this host")
    if ledger_too and any(each.check == "schema" and each.verdict == "ok" for each in checks):
        with Reader(url, clock) as reader:
            checks += check_ledger(reader)
    return checks
