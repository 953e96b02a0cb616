#!/bin/sh
# Makes .cache/venv, a Python with PyTorch and the tests' packages, unless it is up to date.
#
# PyTorch comes from $PYTHON or a Python on the PATH that has it; else from conda-forge, whose CPU
# build is small; else from pip, which honours PIP_EXTRA_INDEX_URL.
set -eu
cd "$(dirname "$0")/.."
venv=$PWD/.cache/venv
conda_prefix=$PWD/.cache/torch

cmp -s tests/requirements.txt "$venv/requirements.txt" && exit 0

has_torch() {
    "$1" -c 'import sys, torch; torch.jit.script; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
}

find_torch() {
    for python in "${PYTHON:-python3}" python "$conda_prefix/bin/python"; do
        has_torch "$python" && echo "$python" && return
    done
    for conda in micromamba mamba conda; do
        command -v $conda >/dev/null || continue
        echo "Fetching PyTorch with $conda" >&2
        rm -rf "$conda_prefix"
        $conda create -y -q -p "$conda_prefix" --override-channels -c conda-forge \
            python=3.12 "pytorch-cpu<2.14" numpy pip >&2 || continue
        echo "$conda_prefix/bin/python" && return
    done
    return 1
}

site_packages() {
    "$1" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'
}

if base=$(find_torch); then
    "$base" -m venv --clear "$venv"
    # Unlike --system-site-packages, this also works when the base is itself a virtual environment.
    "$base" -c 'import os, torch; print(os.path.dirname(torch.__path__[0]))' \
        >"$(site_packages "$venv/bin/python")/base.pth"
else
    python3 -m venv --clear "$venv"
fi
"$venv/bin/python" -m pip install -q --disable-pip-version-check -r tests/requirements.txt
cp tests/requirements.txt "$venv/requirements.txt"
