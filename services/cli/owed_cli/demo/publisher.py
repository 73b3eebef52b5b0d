"""The agent that talks to the provider, written as a user would write one."""

import httpx

import owed
from owed.settings import Settings

AGENT = "publisher"
_PATIENCE_SECONDS = 30


def publisher(settings: Settings, provider_url: str) -> owed.Agent:
    agent = owed.Agent(AGENT, settings=settings)
    # Plain HTTP on loopback: a proxy has no part in it, and loading certificates would slow every request.
    transport = httpx.HTTPTransport(verify=False, limits=httpx.Limits(max_keepalive_connections=0))
    provider = httpx.Client(base_url=provider_url, transport=transport, timeout=_PATIENCE_SECONDS)

    def deliver(channel: str, run: owed.Run) -> owed.Confirmed:
        request = {
            "key": run.operation_key,
            "day": run.period_date.isoformat(),
            "content": run.content_version,
            "delayed": run.delayed,
        }
        try:
            response = provider.post(f"/{channel}", json=request)
        except httpx.TransportError:
            raise owed.OutcomeUnknown("the request was sent, but no reply came") from None
        if response.status_code == httpx.codes.SERVICE_UNAVAILABLE:
            raise owed.NoEffect("the provider is down for maintenance, and took nothing")
        return _confirmed(response)

    @agent.handler
    def publish(run: owed.Run) -> owed.Confirmed:
        return deliver("site", run)

    @agent.handler
    def send_newsletter(run: owed.Run) -> owed.Confirmed:
        return deliver("newsletter", run)

    @agent.handler
    def look_up(run: owed.Run) -> owed.Confirmed | owed.NothingFound:
        response = provider.get(f"/{run.operation_key}")
        if response.status_code == httpx.codes.SERVICE_UNAVAILABLE:
            raise owed.OutcomeUnknown("the provider's search is behind")
        return _confirmed(response) if response.raise_for_status().text else owed.NothingFound()

    return agent


def _confirmed(response: httpx.Response) -> owed.Confirmed:
    delivery = response.raise_for_status().json()
    return owed.Confirmed(stage=delivery["stage"], reference=delivery["reference"])
