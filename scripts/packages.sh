#!/bin/sh
# Installs the Debian packages that are missing: for building; with "python" also for the Python
# package; and with "test" for that and for testing.
set -eu

wanted="gcc libc6-dev cmake ninja-build pkg-config flex bison llvm-19-dev libzip-dev libjansson-dev"
case "${1:-}" in
"") ;;
python | test) wanted="$wanted python3-dev python3-venv" ;;
*) echo "usage: $0 [python|test]" >&2 && exit 2 ;;
esac
if [ "${1:-}" = test ]; then
    wanted="$wanted g++ check clang-format-19 clang-tidy-19 llvm-19-tools"
    wanted="$wanted git ccache graphviz qemu-user"
    if [ "$(uname -m)" = x86_64 ]; then
        wanted="$wanted gcc-aarch64-linux-gnu libc6-dev-arm64-cross"
    fi
fi

if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu; assuming the equivalents of: $wanted" >&2
    exit 0
fi

missing=""
for package in $wanted; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q "ok installed" ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing$missing" >&2
as_root="env DEBIAN_FRONTEND=noninteractive"
[ "$(id -u)" = 0 ] || as_root="sudo $as_root"
$as_root apt-get update -qq || echo "Going on with the package lists as they are" >&2
# shellcheck disable=SC2086
$as_root apt-get install -qq -y --no-install-recommends $missing >/dev/null
