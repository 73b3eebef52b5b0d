"""Owed's agents: `python -m benchmarks.workers.agents CONCURRENCY NAME...`"""

import asyncio
import gc
import sys

import uvloop

import owed
from benchmarks.workers.control import obey_in_background, starts


async def work(run):
    starts.note((run.period, run.job, run.destination))


async def serve_together(agents):
    await asyncio.gather(*(agent.serve() for agent in agents))


def main(concurrency, *names):
    agents = [owed.Agent(name, concurrency=int(concurrency)) for name in names]
    for agent in agents:
        agent.handler(work)
    obey_in_background()
    if len(agents) == 1:
        agents[0].run()
    else:
        gc.freeze()  # As `Agent.run` does.
        uvloop.run(serve_together(agents))


if __name__ == "__main__":
    main(*sys.argv[1:])
