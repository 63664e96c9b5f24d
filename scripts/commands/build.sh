# Makes a release build.
# shellcheck source=../lib/all.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib/all.sh"

configure release
build "$@"
note "The programs are in $root/build/bin/."
