"""`make install`, on a PATH whose every Python and uv is a stub."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="The stubs are shell scripts.")

CHECKOUT = Path(__file__).parents[2]
WANTED, OTHER = (CHECKOUT / ".python-version").read_text().strip(), "3.9"

# It runs `-c` on a real Python that claims its version. A venv gets a copy of it, and a mark for pip.
PYTHON = """#!/bin/sh
version={version}
case "$*" in
  -c*) exec "{real}" -S -c "import sys
sys.version_info, sys.executable = tuple(map(int, '$version'.split('.'))), '$0'
$2" ;;
  "-m venv "*)
    for folder; do :; done
    [ "$3" = --clear ] && rm -rf "$folder"
    mkdir -p "$folder/bin" && cp "$0" "$folder/bin/python" && touch "$folder/pyvenv.cfg"
    [ -z "$NO_ENSUREPIP" ] && touch "$folder/bin/pip" ;;
  "-m pip --version") [ -e "${{0%/*}}/pip" ] && echo "pip 26.0 from somewhere (python $version)" ;;
  "-m pip install "*" uv") echo "uv into $0" >>"$LOG" && [ -z "$OFFLINE" ] && cp "$REMOTE/uv" "${{0%/*}}" ;;
  "-m pip install "*) [ -z "$OFFLINE" ] && echo "project on $version" >>"$LOG" ;;
  *) exit 2 ;;
esac
"""
UV = f"""#!/bin/sh
case "$*" in
  "python find --system {WANTED}") [ -e "$HOME/python" ] && echo "$HOME/python" ;;
  "python install --no-bin {WANTED}")
    [ -z "$OFFLINE" ] && cp "$REMOTE/python" "$HOME" && echo fetched >>"$LOG" ;;
  *) false ;;
esac || {{ echo "error: uv failed" >&2; exit 2; }}
"""
INSTALLED = f"project on {WANTED}"


def write_program(path, source):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(source)
    path.chmod(0o755)


def write_python(path, version):
    write_program(path, PYTHON.format(version=version, real=sys.executable))


class Machine:
    """Its default Python is not the wanted one."""

    def __init__(self, root):
        self.root, self.path, self.clone = root, root / "bin", root / "a clone"
        write_python(self.path / "python3", OTHER)
        write_python(root / "remote" / "python", WANTED)
        write_program(root / "remote" / "uv", UV)
        for tool in ("make", "sh", "cat", "cp", "mkdir", "mktemp", "rm", "touch"):
            (self.path / tool).symlink_to(shutil.which(tool))
        (root / "tmp").mkdir()
        shutil.copytree(CHECKOUT / "scripts", self.clone / "scripts")
        for name in ("Makefile", ".python-version", "pyproject.toml", "constraints.txt"):
            shutil.copy2(CHECKOUT / name, self.clone)

    def install(self, *, status=0, **variables):
        """Returns what was fetched or installed."""
        log = self.root / "log"
        log.write_text("")
        folders = {"HOME": self.root, "REMOTE": self.root / "remote", "TMPDIR": self.root / "tmp"}
        environment = {"PATH": str(self.path), "LOG": log} | folders | variables
        done = subprocess.run(
            ["make", "install"], cwd=self.clone, env=environment, capture_output=True, text=True, timeout=60
        )
        assert done.returncode == status, done.stderr
        self.errors = [line for line in done.stderr.splitlines() if not line.startswith("make")]
        return log.read_text().splitlines()

    def edit(self, name):
        """A second after the install, whatever the file system's precision."""
        later = (self.clone / ".venv" / "installed").stat().st_mtime + 1
        os.utime(self.clone / name, (later, later))


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.fixture
def equipped(machine):
    write_python(machine.path / f"python{WANTED}", WANTED)
    return machine


@pytest.mark.parametrize("name", [f"python{WANTED}", "python3", "python"])
def test_a_python_that_is_there_is_used_and_only_once(machine, name):
    write_python(machine.path / name, WANTED)
    assert machine.install() == [INSTALLED]
    assert machine.install() == []


def test_the_python_can_be_named(machine):
    write_python(elsewhere := machine.root / "another place" / "python", WANTED)
    assert machine.install(PYTHON=elsewhere) == [INSTALLED]


def test_uv_fetches_a_python_once(machine):
    write_program(machine.path / "uv", UV)
    assert machine.install() == ["fetched", INSTALLED]
    shutil.rmtree(machine.clone / ".venv")
    assert machine.install() == [INSTALLED]


def test_a_missing_uv_is_borrowed_and_leaves_nothing(machine):
    borrowed, *rest = machine.install()
    assert borrowed.startswith(f"uv into {machine.root / 'tmp'}")
    assert rest == ["fetched", INSTALLED]
    assert list((machine.root / "tmp").iterdir()) == []


def test_uv_never_goes_into_an_environment_of_the_users(machine):
    (machine.path / "python3").unlink()
    write_python(machine.path / "python", OTHER)
    assert machine.install(status=2) == []


@pytest.mark.parametrize("has_uv", [True, False])
def test_failing_that_one_line_says_what_to_install(machine, has_uv):
    if has_uv:
        write_program(machine.path / "uv", UV)
    machine.install(status=2, OFFLINE="1")
    (line,) = machine.errors
    assert line.startswith(f"Install Python {WANTED} ")
    assert not (machine.clone / ".venv").exists()


@pytest.mark.parametrize("pins", ["constraints.txt", "pyproject.toml"])
def test_a_changed_pin_installs_again_into_the_same_venv(equipped, pins):
    equipped.install()
    (own := equipped.clone / ".venv" / "own").touch()
    equipped.edit(pins)
    assert equipped.install() == [INSTALLED]
    assert own.exists()


def test_a_venv_of_another_python_is_replaced_however_new(equipped):
    equipped.install()
    write_python(equipped.clone / ".venv" / "bin" / "python", OTHER)
    (stale := equipped.clone / ".venv" / "stale").touch()
    assert equipped.install() == [INSTALLED]
    assert not stale.exists()


def test_a_venv_whose_python_is_gone_is_replaced(equipped):
    equipped.install()
    (equipped.clone / ".venv" / "bin" / "python").unlink()
    assert equipped.install() == [INSTALLED]


@pytest.mark.parametrize("mishap", ["NO_ENSUREPIP", "OFFLINE"])
def test_a_failed_install_is_finished_by_the_next(equipped, mishap):
    assert equipped.install(status=2, **{mishap: "1"}) == []
    assert equipped.install() == [INSTALLED]
    assert (equipped.clone / ".venv" / "bin" / "pip").exists()
