#!/usr/bin/env bash
# Install corrviz outside the checkout, and use it there as a user would.
#
#   tests/check_wheel.sh                     builds a wheel and installs that
#   tests/check_wheel.sh "git+file://$PWD"   installs whatever else pip accepts
#
# The dependencies are borrowed from $PYTHON (default: python), which needs the extra "dev".
set -euo pipefail

python=${PYTHON:-python}
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset PYTHONPATH

if [ $# -eq 0 ]; then
    "$python" -m build --wheel --outdir "$scratch/dist" "$checkout" > "$scratch/build.log" 2>&1 ||
        { cat "$scratch/build.log"; exit 1; }
    set -- "$scratch"/dist/*.whl
fi

"$python" -m venv --without-pip "$scratch/env"
installed="$scratch/env/bin/python"
"$python" -m pip --python "$installed" install --quiet --disable-pip-version-check --no-deps "$1"

# A folder named in a .pth file does not have its own .pth files read, so the dependencies become
# visible and an editable install of the checkout does not.
site='import sysconfig; print(sysconfig.get_path("purelib"))'
"$python" -c "$site" > "$("$installed" -c "$site")/borrowed.pth"

cp "$checkout/tests/use_installed.py" "$checkout/README.md" "$scratch"
cd "$scratch"
"$installed" use_installed.py
