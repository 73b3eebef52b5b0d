"""Whether RabbitMQ can be used."""

from owed.broker.link import Link
from owed.errors import OwedError
from owed.monitoring import Check, fault, ok

_OLDEST_RABBITMQ = 4
_NO_QUEUE = "owed.checkup"


async def check_broker(url: str, *, publishing: bool = True) -> Check:
    """Only a publication shows a memory or disk alarm, but an agent's account may not make this one."""

    async def examine(link: Link) -> str:
        if publishing:
            await link.publish(b"{}", _NO_QUEUE)
        return link.server_version()

    try:
        version = await Link(url, "checkup").run(examine)
    except OwedError as error:
        remedy = (
            "start it (`owed infra up`), check OWED_BROKER_URL, or look for an alarm: `rabbitmqctl status`"
        )
        return fault("rabbitmq", str(error), remedy)
    major = version.partition(".")[0]
    if major.isdigit() and int(major) < _OLDEST_RABBITMQ:
        return fault("rabbitmq", f"RabbitMQ {version} is too old", f"upgrade to {_OLDEST_RABBITMQ} or later")
    return ok("rabbitmq", f"RabbitMQ {version} answers")
