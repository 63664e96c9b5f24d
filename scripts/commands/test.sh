# Runs the tests, against servers that are started for them. --all adds the slow tests and the benchmarks' checks.
# shellcheck source=../lib/all.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib/all.sh"

all=false
options=()
# nexmark is the only benchmark that is built, because the tests run the manual's commands, which use it.
targets=({app/programs,examples,tests}/all nexmark)
# The slow tests are left out, unless an option selects tests itself.
without_slow=(--label-exclude '^slow$')
for argument in "$@"; do
  case $argument in
    --all) all=true targets=() without_slow=() && continue ;;
    -[RLI]* | --tests-* | --label-* | --rerun-failed) without_slow=() ;;
  esac
  options+=("$argument")
done

install_servers() {
  use_kafka
  use_web_tools
  use_python_clients
  use_restartable_kafka
  use_search_server elasticsearch
  if $all; then
    use_apicurio
    use_search_server opensearch
  fi
}

start_servers() {
  use_web_tools
  use_integration
  start_broker_for_drivers "$scratch/broker"
  export MILLRACE_TEST_BROKERS=$brokers
}

run_ctest() {
  ctest --preset dev --output-junit "$scratch/results.xml" "${without_slow[@]}" "${options[@]}" ||
    fail "the tests above failed. To run them again: ./run test --rerun-failed"
}

# There may be no results file: the options may have asked ctest for a listing, or for results in another file.
note_longest_tests() {
  grep -qs '<testcase' "$scratch/results.xml" || return 0
  note "The longest tests, in seconds:"
  sed -n "s/&apos;/'/g; "'s/.*<testcase name="\([^"]*\)".* time="\([0-9]*\).*/\2 \1/p' "$scratch/results.xml" |
    sort -rn | sed -n '1,10s/^/  /p' >&2
}

check_benchmarks() {
  build_peer kafka-streams
  build_peer flink
  run_driver compare --check
  run_driver compare --check --jobs q4 --engines flink-rocksdb
  run_driver compare --check --jobs keyed --secure
  run_driver live --check
  run_driver hard --check
  run_driver http --check >/dev/null
  build/bin/threads --directory "$scratch" --check
  build/bin/avro --directory "$scratch" --check
  run_file_benchmark files.py --check
  run_file_benchmark formats.py --check
  run_driver large_state recovery --check
  run_driver large_state memory --check
  run_driver large_state joins --check
}

cd "$root"
make_scratch
timed "install the toolchain and configure" configure dev
in_background timed "install the servers, during the build" install_servers
timed build build "${targets[@]}"
await_background

list_checkout >"$scratch/checkout"
timed "start the servers" start_servers
timed ctest run_ctest
note_longest_tests
if $all; then timed "the benchmarks' checks" check_benchmarks; fi
require_no_new_files "$scratch/checkout"
note_time "./run test${*:+ $*}" 0
