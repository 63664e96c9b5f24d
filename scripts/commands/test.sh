# Runs the tests against a broker of their own.
# shellcheck source=../lib/all.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib/all.sh"

configure dev
build
use_web_tools
use_estate
make_scratch
start_broker "$scratch/broker" "$(free_port)"
export MILLRACE_TEST_BROKERS=$brokers
cd "$root"

if (($# == 0)); then
  for script in tests/scripts/*_test.sh; do bash "$script"; done
  build/bin/compare_tests
fi
ctest --preset dev "$@"
if (($# == 0)); then
  build_peer kafka-streams
  build_peer flink
  run_driver compare --check
  run_driver compare --check --jobs q4 --engines flink-rocksdb
  run_driver live --check
  run_driver hard --check
  run_driver http --check >/dev/null
  build/bin/threads --directory "$scratch" --check
  build/bin/avro --directory "$scratch" --check
  run_driver large_state recovery --check
  run_driver large_state memory --check
  run_driver large_state joins --check
fi
