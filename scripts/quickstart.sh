#!/bin/sh
# Installs what is missing, builds build/rnnc, compiles a model, and calls it from C.
set -eu
cd "$(dirname "$0")/.."

show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

scripts/packages.sh
[ -f build/CMakeCache.txt ] || cmake -S . -B build -G Ninja -DRNNC_TESTS=OFF
cmake --build build --parallel "$(nproc)"

out=$PWD/build/quickstart
mkdir -p "$out"
show build/rnnc compile models/layer_norm_lstm.py --model 'lstm(16, 32)' --random-weights 0 \
    --inputs 'f32[T, B, 16], (f32[B, 32], f32[B, 32])' -o "$out/libnet.so"
show cc -I "$out" examples/compiled/host.c "$out/libnet.so" -o "$out/host"
show "$out/host"
show build/rnnc bench "$out/libnet.so" --size T=100 --size B=1
