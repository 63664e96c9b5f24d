# Injects faults into real workers and their brokers, and counts the results that are lost, duplicated or wrong.
# shellcheck source=../lib/all.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib/all.sh"

configure dev
build chaos
use_restartable_kafka
make_scratch
TMPDIR=$scratch "$root/build/bin/chaos" --logs "$root/build/chaos-logs" "$@"
