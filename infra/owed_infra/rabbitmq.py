"""A private RabbitMQ node, alone or as one of a cluster on loopback."""

import shutil
import subprocess
from pathlib import Path

import psutil

from owed.broker.management import call_management
from owed.errors import Unavailable
from owed.files import write_private
from owed_infra.epmd import Epmd
from owed_infra.ports import LOOPBACK, accepts
from owed_infra.processes import spawn
from owed_infra.programs import installed_programs
from owed_infra.server import Program, Server, plain_environment

USER = "owed"

# Naming a default user is what keeps the guest account from being made.
CONFIG = """\
listeners.tcp.default = {host}:{amqp}
management.tcp.ip = {host}
management.tcp.port = {management}
distribution.listener.interface = {host}
default_user = {user}
default_pass = {password}
management_agent.disable_metrics_collector = true
management.disable_stats = true
management.enable_queue_totals = true
collect_statistics_interval = 60000
log.console = false
log.file.level = warning
log.file.rotation.size = 10485760
log.file.rotation.count = 2
"""
# For every Erlang process, the tools too. An idle scheduler sleeps at once, leaving its core to Owed.
ERLANG_FLAGS = (
    "+sbwt none +sbwtdcpu none +sbwtdio none +fnu -start_epmd false "
    f"-kernel inet_dist_use_interface {{{LOOPBACK.replace('.', ',')}}}"
)
# What RabbitMQ's start script would pass. The script itself breaks on a path with a space.
NODE_FLAGS = (
    "-noinput -s rabbit boot -boot start_sasl +B i +W w +pc unicode +P 1048576 +t 5000000 +zdbbl 128000 "
    "+MBas ageffcbf +MHas ageffcbf +MBlmbcs 512 +MHlmbcs 512 +MMmcs 30 "
    "-syslog logger [] -syslog syslog_error_logger false -kernel prevent_overlapping_partitions false"
)


class RabbitMQ(Server):
    """Nodes that are given one `cluster` share its port mapper, cookie and password, and can be joined.

    Whoever made the `cluster` stops it. A node that is given none has its own, which ends with it.
    """

    title = "RabbitMQ"
    port_names = ("amqp", "management", "distribution")
    main_process_name = "beam.smp"
    cause_pattern = r"(?m)(?:\[error\] \S+ +- |^BOOT FAILED\s+=+\s+)(.+)"

    def __init__(
        self, folder: Path, *, name: str = "owed", cluster: Epmd | None = None, extra_config: str = ""
    ) -> None:
        super().__init__(folder)
        self.node = f"{name}@localhost"
        self.extra_config = extra_config
        self._epmd = cluster or Epmd(self.folder / "epmd")
        self._owns_epmd = cluster is None
        self._booted_file = self.folder / "booted"

    @property
    def url(self) -> str:
        return f"amqp://{self._address('amqp')}/"

    @property
    def management_url(self) -> str:
        return f"http://{self._address('management')}"

    def program(self, name: str = "rabbitmqctl") -> Program:
        """`rabbitmqctl`, `rabbitmq-queues` or another tool, set to talk to this node."""
        programs = installed_programs()
        command = str(programs / "bin" / "escript"), str(programs / "lib" / "rabbitmq" / "escript" / name)
        return Program(command, self._environment() | {"ERL_FLAGS": "-boot start_clean -noinput"})

    def is_ready(self) -> bool:
        # The AMQP listener is the last thing that a node starts.
        if not accepts(self.access.ports["amqp"]):
            return False
        try:
            call_management(self.management_url, "GET", "health/checks/is-in-service")
        except Unavailable:
            return False
        return True

    def wait_until_ready(self) -> None:
        super().wait_until_ready()
        if not self._booted_file.exists():
            write_private(self._booted_file, "")

    def processes(self) -> list[psutil.Process]:
        return super().processes() + (self._epmd.processes() if self._owns_epmd else [])

    def _spawn(self) -> subprocess.Popen[bytes]:
        if not self._booted_file.exists():
            # A first boot that was cut short may have made its database but not yet its user.
            shutil.rmtree(self.folder / "data", ignore_errors=True)
        self._epmd.start()
        config = CONFIG.format(host=LOOPBACK, user=USER, password=self._password, **self.access.ports)
        write_private(self.folder / "rabbitmq.conf", f"{config}{self.extra_config}\n")
        write_private(self.folder / "enabled_plugins", "[rabbitmq_management].\n")
        write_private(self.folder / ".erlang.cookie", self._epmd.cookie)
        command = [str(installed_programs() / "bin" / "erl"), *NODE_FLAGS.split(), "-mark", self.mark]
        return spawn(command, self.log, cwd=self.folder, env=self._environment())

    @property
    def _password(self) -> str:
        return self._epmd.access.password

    def _address(self, port_name: str) -> str:
        return f"{USER}:{self._password}@{LOOPBACK}:{self.access.ports[port_name]}"

    def _environment(self) -> dict[str, str]:
        programs = installed_programs()
        rabbitmq = programs / "lib" / "rabbitmq"
        return plain_environment(programs) | {
            "HOME": str(self.folder),
            "ERL_AFLAGS": ERLANG_FLAGS,
            "ERL_CRASH_DUMP_SECONDS": "0",
            "ERL_EPMD_ADDRESS": LOOPBACK,
            "ERL_EPMD_PORT": str(self._epmd.port),
            "ERL_LIBS": str(rabbitmq / "plugins"),
            "ERL_MAX_ETS_TABLES": "50000",
            "ERL_MAX_PORTS": "65536",
            "RABBITMQ_HOME": str(rabbitmq),
            "RABBITMQ_NODENAME": self.node,
            "RABBITMQ_DIST_PORT": str(self.access.ports["distribution"]),
            "RABBITMQ_CONFIG_FILE": str(self.folder / "rabbitmq.conf"),
            "RABBITMQ_CONFIG_FILES": str(self.folder / "conf.d"),
            "RABBITMQ_CONF_ENV_FILE": str(self.folder / "rabbitmq-env.conf"),
            "RABBITMQ_ADVANCED_CONFIG_FILE": str(self.folder / "advanced.config"),
            "RABBITMQ_ENABLED_PLUGINS_FILE": str(self.folder / "enabled_plugins"),
            # Relative, because the disk monitor pastes it into a shell command, where a quote would hang.
            "RABBITMQ_MNESIA_BASE": "data",
            "RABBITMQ_LOG_BASE": str(self.folder),
        }
