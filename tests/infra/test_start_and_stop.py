import shutil
import signal
import socket
import subprocess
from urllib.parse import urlsplit

import psutil
import psycopg
import pytest

from owed.broker.management import call_management
from owed.errors import Unavailable
from owed.settings import Settings
from owed_infra.processes import is_alive, wait_until
from owed_infra.rabbitmq import RabbitMQ
from owed_infra.stack import LocalStack
from owed_infra.ties import Owner
from tests.infra.conftest import processes_of

PATIENCE_SECONDS = 60


def test_a_start_after_a_crash_keeps_the_data_whoever_now_has_its_pid_and_port(stack):
    before = stack.up(tied=True)
    with psycopg.connect(before.database_url) as connection:
        connection.execute("CREATE TABLE kept AS SELECT 'Tuesday' AS day")
    call_management(before.management_url, "PUT", "queues/%2F/kept", {"durable": True})
    stack.postgres.kill()
    stack.rabbitmq.kill()
    assert stack.running() is None

    pid_file = stack.postgres.data / "postmaster.pid"
    old_port = urlsplit(before.database_url).port
    # Under the server's own account, or PostgreSQL would see for itself that it is a stranger.
    with (
        subprocess.Popen(["cat"], stdin=subprocess.PIPE, user=pid_file.stat().st_uid) as stranger,
        socket.create_server(("127.0.0.1", old_port)),
    ):
        pid_file.write_text(f"{stranger.pid}\n" + pid_file.read_text().partition("\n")[2])
        after = stack.up(tied=True)
        assert stranger.poll() is None

    assert after.started
    assert after.broker_url == before.broker_url
    assert urlsplit(after.database_url).port != old_port
    with psycopg.connect(Settings(home=stack.home).database()) as connection:
        assert connection.execute("SELECT day FROM kept").fetchall() == [("Tuesday",)]
    assert call_management(after.management_url, "GET", "queues/%2F/kept").json()["durable"]


def test_a_child_that_outlived_its_server_does_not_block_the_next_start(stack):
    servers = stack.up(tied=True)
    postmaster = psutil.Process(stack.postgres.pid)
    orphan = min(postmaster.children(), key=psutil.Process.create_time)
    orphan.suspend()  # It keeps its hold on the shared memory.
    postmaster.kill()
    assert wait_until(lambda: not is_alive(postmaster), PATIENCE_SECONDS)
    stack.postgres.start()
    assert not is_alive(orphan)
    psycopg.connect(servers.database_url).close()


def test_nothing_is_left_after_down(stack):
    stack.up(tied=True)
    assert {"postgres", "beam.smp", "epmd"} <= {process.name() for process in processes_of(stack)}
    stack.down()
    assert processes_of(stack) == []
    assert stack.running() is None


def test_two_starts_at_once_make_one_stack_which_ends_when_its_owner_is_killed(stack, starter):
    stack.down()
    callers = [starter(stack, tied=True), starter(stack, tied=True)]
    answers = {caller.stdout.readline().strip(): caller for caller in callers}
    assert answers.keys() == {"True", "False"}
    answers["False"].kill()
    answers["False"].wait()
    assert not stack.up().started

    answers["True"].kill()
    assert wait_until(lambda: not processes_of(stack), PATIENCE_SECONDS)


def test_ctrl_c_during_the_first_start_leaves_nothing_running(tmp_path, starter):
    stack = LocalStack(tmp_path)
    caller = starter(stack, tied=False)
    assert wait_until(lambda: stack.rabbitmq.pid and stack.postgres.processes(), PATIENCE_SECONDS)
    caller.send_signal(signal.SIGINT)
    assert "KeyboardInterrupt" in caller.communicate()[1]
    assert processes_of(stack) == []


def test_tied_servers_end_even_if_their_home_was_deleted(tmp_path, starter):
    stack = LocalStack(tmp_path / "home")
    caller = starter(stack, tied=True)
    assert wait_until(lambda: stack.rabbitmq.pid, PATIENCE_SECONDS)
    psutil.Process(caller.pid).suspend()
    shutil.rmtree(stack.home, ignore_errors=True)
    caller.kill()
    assert wait_until(lambda: not processes_of(stack), PATIENCE_SECONDS)


def test_a_database_that_cannot_start_names_the_cause_and_takes_the_broker_down_too(tmp_path):
    stack = LocalStack(tmp_path)
    stack.postgres.data.mkdir(parents=True)
    with pytest.raises(Unavailable, match=r"^PostgreSQL did not start: .*could not access .*\. See .*log$"):
        stack.up(tied=True)
    assert processes_of(stack) == []


def test_a_broker_that_cannot_start_names_the_cause(tmp_path):
    node = RabbitMQ(tmp_path, extra_config="heartbeat = often")
    with pytest.raises(Unavailable, match=r"^RabbitMQ did not start: .*heartbeat.*\. See .*log$"):
        node.start()
    assert node.processes() == []


def test_a_home_that_is_a_file_is_one_plain_error(tmp_path):
    (tmp_path / "home").touch()
    with pytest.raises(Unavailable, match="File exists"):
        LocalStack(tmp_path / "home").up()


def test_a_home_that_was_never_started_is_not_made_by_looking_or_stopping(tmp_path):
    stack = LocalStack(tmp_path / "home")
    stack.down()
    assert stack.running() is None
    assert not stack.home.exists()


def test_a_later_process_with_the_owners_pid_is_not_the_owner():
    owner = Owner.of(psutil.Process())
    assert owner.is_alive()
    assert not Owner(pid=owner.pid, started=owner.started - 1).is_alive()
