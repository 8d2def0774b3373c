#!/bin/sh
# Prints the path of the Python that .python-version names. Where there is none, uv fetches one.
wanted=$(cat .python-version)
cd / # pyenv refuses to run any Python in a folder whose .python-version it lacks

for python in "$PYTHON" "python$wanted" python3 python; do
  PYENV_VERSION=$wanted "$python" -c "
import sys
sys.exit('%d.%d' % sys.version_info[:2] != '$wanted' or print(sys.executable))" 2>/dev/null && exit
done

if ! command -v uv >/dev/null; then
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  PATH="$scratch/bin:$scratch/Scripts:$PATH"
  { python3 -m venv "$scratch" && python -m pip install --quiet uv; } >/dev/null 2>&1
fi
uv python find --system "$wanted" 2>/dev/null && exit
uv python install --no-bin "$wanted" >/dev/null 2>&1 && uv python find --system "$wanted" && exit

echo "Install Python $wanted from python.org, then run make again: none is here, and uv could not fetch one." >&2
exit 1
