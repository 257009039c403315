#!/usr/bin/env bash
# Install the committed source as a wheel and as a git URL, each in an empty environment outside
# the checkout, and run every example of the manual there. The kernels are compiled twice.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
python=${PYTHON:-python3}
unset PYTHONPATH
export PIP_COMPILE=0 PIP_DISABLE_PIP_VERSION_CHECK=1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

git clone --quiet "$root" source
"$python" -m venv builder
builder/bin/pip install --quiet build
# The wheel is made from the source archive, as pip would make it to install that archive.
builder/bin/python -m build --outdir dist source >build.log 2>&1 || { cat build.log; exit 1; }

if CC=no-such-compiler builder/bin/pip install --no-deps --no-cache-dir dist/*.tar.gz >bare.log 2>&1 ||
    ! grep --after-context=5 "needs a C compiler" bare.log; then
    cat bare.log
    echo "Without a compiler, the install did not say what is missing." >&2
    exit 1
fi

for_guides=$(sed -n 's/^\$ pip install \(.*\) # .*guides.*/\1/p' source/docs/install.md)
for package in dist/*.whl "git+file://localhost$scratch/source"; do
    echo "== $package"
    "$python" -m venv --clear user
    user/bin/pip install --quiet "$package"
    user/bin/python source/scripts/smoke.py
    # The extras are tried once. The git URL's guides then have only what docs/install.md names.
    [[ $package != *.whl ]] || user/bin/python source/scripts/check_extras.py
    xargs user/bin/pip install --quiet pytest <<<"${for_guides:?}"
    user/bin/pytest --quiet --noconftest source/tests/docs/test_manual.py
done
