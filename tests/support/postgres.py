"""A throw-away PostgreSQL server, from the system's binaries."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg2


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def find_binaries():
    on_path = shutil.which("initdb")
    found = [Path(on_path)] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1].parent if found else None


class Postgres:
    def __init__(self, binaries):
        self._binaries = binaries
        self._folder = Path(tempfile.mkdtemp(prefix="insight-postgres-"))
        self._port = free_port()
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None

    def __enter__(self):
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run(
            "initdb", "--username=insight", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"
        )
        self.control("start")
        return self

    def __exit__(self, *_exception):
        self._run("pg_ctl", "stop", "--mode=immediate")
        shutil.rmtree(self._folder)

    def control(self, action, *flags):
        options = f"-h 127.0.0.1 -p {self._port} -c unix_socket_directories= -c fsync=off"
        self._run("pg_ctl", action, *flags, "--wait", "--options", options, "--log", self._folder / "log")

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        self._execute(f"CREATE DATABASE {name}")
        return self._url(name)

    @contextmanager
    def database_in(self, folder):
        """A database whose tables lie in this new folder, of which the server knows nothing afterwards."""
        name = f"test_{uuid.uuid4().hex}"
        folder.mkdir()
        if self._user:
            shutil.chown(folder, self._user)
        self._execute(f"CREATE TABLESPACE {name} LOCATION '{folder}'")
        self._execute(f"CREATE DATABASE {name} TABLESPACE {name}")
        try:
            yield self._url(name)
        finally:
            self._execute(f"DROP DATABASE {name} WITH (FORCE)")
            self._execute(f"DROP TABLESPACE {name}")

    def _url(self, database):
        return f"postgresql://insight@127.0.0.1:{self._port}/{database}"

    def _execute(self, statement):
        with closing(psycopg2.connect(self._url("postgres"))) as connection:
            connection.autocommit = True
            connection.cursor().execute(statement)

    def _run(self, program, *arguments):
        command = [self._binaries / program, "--pgdata", self._folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)
