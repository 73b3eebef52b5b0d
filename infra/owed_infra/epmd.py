"""Erlang's port mapper, through which RabbitMQ's nodes and tools find each other."""

import subprocess

from owed_infra.ports import LOOPBACK, accepts
from owed_infra.processes import spawn
from owed_infra.programs import installed_programs
from owed_infra.server import Server, plain_environment


class Epmd(Server):
    """Started here, because the one that Erlang starts by itself would outlive the node."""

    title = "Erlang's port mapper"
    port_names = ("epmd",)
    main_process_name = "epmd"

    @property
    def port(self) -> int:
        return self.access.ports["epmd"]

    @property
    def cookie(self) -> str:
        """The secret of the nodes that meet here. Their clients' password must not give it away."""
        return self.access.cookie

    def is_ready(self) -> bool:
        return accepts(self.port)

    def _spawn(self) -> subprocess.Popen[bytes]:
        programs = installed_programs()
        # It takes no spare argument, so the mark goes into the name by which it is called.
        command = [f"{self.mark}/epmd", "-address", LOOPBACK, "-port", str(self.port)]
        program = programs / "bin" / "epmd"
        return spawn(command, self.log, executable=program, cwd=self.folder, env=plain_environment(programs))
