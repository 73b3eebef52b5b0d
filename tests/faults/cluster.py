"""The site on three RabbitMQ nodes with quorum queues, and the loss of a node."""

from contextlib import ExitStack, contextmanager

from owed.broker.management import call_management
from owed_infra.epmd import Epmd
from owed_infra.postgres import Postgres
from owed_infra.rabbitmq import RabbitMQ
from owed_infra.server import start_together
from tests.faults.faults import QUEUES
from tests.faults.site import AGENTS, Site, until

_NAMES = ("first", "second", "third")
_CONFIG = (
    "default_queue_type = quorum\ncluster_formation.peer_discovery_backend = classic_config\n"
    + "".join(
        f"cluster_formation.classic_config.nodes.{number} = {name}@localhost\n"
        for number, name in enumerate(_NAMES, 1)
    )
)


@contextmanager
def cluster_site(folder):
    epmd, postgres = Epmd(folder / "epmd"), Postgres(folder / "postgres")
    nodes = [RabbitMQ(folder / name, name=name, cluster=epmd, extra_config=_CONFIG) for name in _NAMES]
    with ExitStack() as stack:
        for server in (epmd, postgres, *nodes):
            stack.callback(server.kill)
        start_together([*nodes, postgres])
        until("the nodes have joined", lambda: all(len(_get(node, "nodes")) == len(nodes) for node in nodes))
        yield stack.enter_context(Site(folder, postgres, nodes).running())


def lose_node(site, node):
    """Work must go on, commands included, while the node is away. Returns how many links it held."""
    until("every queue is a quorum queue on all the nodes", lambda: _replicated(site, node))
    links = sum(each["node"] == node.node for each in _get(node, "connections"))
    node.kill()
    site.wait_for_work(AGENTS)
    until("a command is answered", site.client.resume_workspace)
    node.start()
    return links


def _replicated(site, node):
    queues = {queue["name"]: queue for queue in _get(node, "queues")}
    return all(len(queues.get(name, {}).get("members", ())) == len(site.brokers) for name in QUEUES)


def _get(node, path):
    return call_management(node.management_url, "GET", path).json()
