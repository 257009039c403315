#!/usr/bin/env bash
# Install the committed source as a wheel, a source archive and a git URL, each in an empty
# environment outside the checkout, and use it there.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
python=${PYTHON:-python3}
unset PYTHONPATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

git clone --quiet "$root" source
"$python" -m venv builder
builder/bin/pip install --quiet build
# The wheel is made from the archive, so it fails if the archive lacks a file.
builder/bin/python -m build --outdir dist source >build.log 2>&1 || { cat build.log; exit 1; }

if CC=no-such-compiler builder/bin/pip install --no-deps --no-cache-dir dist/*.tar.gz >bare.log 2>&1 ||
    ! grep --after-context=5 "needs a C compiler" bare.log; then
    cat bare.log
    echo "Without a compiler, the install did not say what is missing." >&2
    exit 1
fi

for package in dist/*.whl dist/*.tar.gz "git+file://localhost$scratch/source"; do
    echo "== $package"
    "$python" -m venv --clear user
    user/bin/pip install --quiet --no-compile "$package"
    user/bin/python "$root/scripts/smoke.py"
    [[ $package == *.tar.gz ]] || user/bin/python "$root/scripts/check_extras.py" "$package"
done
