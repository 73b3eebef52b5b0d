import shutil
import subprocess

import pytest

from tests.cli.driver import BIN, PROJECT


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_has_no_objection_to_the_units(tmp_path):
    for unit in (PROJECT / "infra" / "systemd").iterdir():
        (tmp_path / unit.name).write_text(unit.read_text().replace("/opt/owed/bin", str(BIN)))
    instances = [tmp_path / name for name in ("owed@ledger.service", "owed-agent@web-1.service")]
    done = subprocess.run(["systemd-analyze", "verify", *instances], capture_output=True, text=True)
    objections = [line for line in done.stderr.splitlines() if "owed" in line]
    assert (done.returncode, objections) == (0, [])
