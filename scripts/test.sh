#!/bin/sh
# Installs what is missing, builds, and runs every check. Arguments name stages: see check.py.
set -eu
cd "$(dirname "$0")/.."

scripts/packages.sh test
scripts/python.sh &
fetch=$!
cmake -S . -B build -DRNNC_TESTS=ON -DRNNC_WERROR=ON $([ -f build/CMakeCache.txt ] || echo -G Ninja)
cmake --build build --parallel "$(nproc)"
wait $fetch
exec .cache/venv/bin/python scripts/check.py "$@"
