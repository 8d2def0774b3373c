"""The disk fills under an import, a sweep, a settlement and a running server."""

import os
import resource
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.faults.deployment import LONG, PATIENCE
from tests.support.scripted_onebot import wait_until

# How much room is left. With some, the work begins and then runs out.
ROOMS = [0, 16_000, 64_000, 150_000, 300_000, 600_000] if LONG else [64_000]
_CAUSES = (
    "No space left",
    "disk is full",
    "File too large",
    "disk I/O error",
    "unable to open database",
    "could not write",
    "could not extend",
)


class Disk:
    """A small tmpfs, which also holds PostgreSQL's tables. Without the right to mount, a limit on files."""

    def __init__(self, folder, is_mounted):
        self.folder, self.is_mounted = folder, is_mounted

    @contextmanager
    def full(self, site, room=0, server=None):
        if not self.is_mounted:
            site.file_limit = room
            self._limit(server, room)
            yield
            site.file_limit = None
            self._limit(server, resource.RLIM_INFINITY)
            return
        with (ballast := self.folder / "ballast").open("wb") as file:
            try:
                os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(self.folder).free - room)
                yield
            finally:
                ballast.unlink()

    @staticmethod
    def _limit(server, size):
        if server:
            resource.prlimit(
                server.running.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY)
            )


@pytest.fixture
def disk():
    # Not under pytest's folder, which PostgreSQL's user may not enter.
    with TemporaryDirectory(prefix="insight-disk-") as folder, ExitStack() as mounted:
        Path(folder).chmod(0o755)
        mount = ["mount", "-t", "tmpfs", "-o", "size=64m,mode=755", "tmpfs", folder]
        may_mount = shutil.which("mount") and not os.environ.get("FAULTS_NO_MOUNT")
        if is_mounted := may_mount and subprocess.run(mount, capture_output=True).returncode == 0:
            mounted.callback(subprocess.run, ["umount", "--lazy", folder], check=True)
        yield Disk(Path(folder), is_mounted)


@pytest.fixture
def site(request, disk, deploy, both_databases):
    with ExitStack() as held:
        url = None
        if both_databases == "postgresql" and disk.is_mounted:
            url = held.enter_context(request.getfixturevalue("postgres").database_in(disk.folder / "tables"))
        yield deploy(disk.folder / "home", url)


@pytest.mark.parametrize("room", ROOMS)
def test_commands_say_so_and_lose_nothing(site, disk, undisturbed, room):
    def attempt_when_full(*command):
        with disk.full(site, room):
            ended = site.attempt(*command)
        if ended.status:
            failures.append(ended)

    failures = []
    attempt_when_full("import", site.export)
    site.run("import", site.export)
    assert site.stored() == undisturbed.stored

    if LONG:
        attempt_when_full("sweep")  # while Dagster's storage is being created
    site.run("sweep", "--group", "1")
    attempt_when_full("sweep")
    site.drain()
    assert site.files() == undisturbed.swept
    assert site.colours() == {"MATERIALIZED"}

    site.expose()
    with disk.full(site, room):
        site.attempt("settle")
    site.run("settle")
    assert site.files() == undisturbed.settled

    assert failures or room > 64_000
    for ended in failures:
        ended.assert_failed_clearly(*_CAUSES)


def test_the_server_refuses_what_it_cannot_store_and_recovers(site, disk, both_databases):
    if both_databases == "postgresql" and not disk.is_mounted:
        pytest.skip("a limit on the server's files does not reach PostgreSQL")
    with site.serving() as server:
        assert server.post()
        with disk.full(site, server=server):
            wait_until(lambda: not server.post(), PATIENCE)
            assert any(cause in fault for fault in server.health()["faults"] for cause in _CAUSES)
            assert server.context("9", "在吗")["turn_id"]
        server.assert_nothing_lost(site)
