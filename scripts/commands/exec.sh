# Runs a command in the build environment, from the caller's directory.
# shellcheck source=../lib/all.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib/all.sh"

(($# > 0)) || fail "exec needs a command, as in: ./run exec cmake --version"
use_toolchain
exec "$@"
