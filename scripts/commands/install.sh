# Installs a release build: the library with its CMake package, millrace, window_stats and outbox_relay.
# shellcheck source=../lib/all.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib/all.sh"

(($# == 1)) || fail "install needs a directory. Usage: ./run install PREFIX"
configure release
build
quietly "install into $1" cmake --install "$build_directory" --prefix "$1"
note "millrace is installed in $1."
