# Runs the deterministic simulation with many seeds. Then checks that it finds the bugs that are planted on purpose.
# shellcheck source=../lib/all.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib/all.sh"

export MILLRACE_SEEDS=${1:-10000} MILLRACE_FIRST_SEED=${2:-0}
[[ $MILLRACE_SEEDS$MILLRACE_FIRST_SEED =~ ^[0-9]+$ ]] || fail "usage: ./run simulate [SEEDS [FROM]]"
configure dev
build simulation_tests
exec "$root/build/tests/bin/simulation_tests" '[seeds],[plants]'
