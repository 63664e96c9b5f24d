# Runs the micro-benchmarks and the comparison, or one benchmark by name.
# shellcheck source=../lib/all.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib/all.sh"

part=both
case ${1:-} in
  micro | compare | live | hard | http | threads | avro | sql | files | recovery | memory | joins) part=$1 && shift ;;
  [!-]*) fail "there is no benchmark '$1'. ./run help lists them." ;;
esac
configure dev

if [[ $part == micro ]]; then
  build micro_benchmarks
  exec "$root/build/bin/micro_benchmarks" "$@"
fi

if [[ $part == sql ]]; then
  build millrace yardstick window_stats
  make_scratch
  run_file_benchmark files.py "$@"
  exit
fi

if [[ $part == files ]]; then
  build yardstick
  make_scratch
  run_file_benchmark formats.py "$@"
  exit
fi

driver=(compare)
case $part in
  live | hard | http | threads | avro) driver=("$part") ;;
  recovery | memory | joins) driver=(large_state "$part") ;;
esac

# --help and mistyped options are handled before anything slow is started.
build "${driver[0]}"
case " $* " in *" --help "* | *" -h "*) exec "$root/build/bin/${driver[0]}" "${driver[@]:1}" --help ;; esac
"$root/build/bin/${driver[0]}" "${driver[@]:1}" --parse-only "$@"

case $part in
  joins) build join_yardstick ;;
  hard | http | recovery | memory) build yardstick ;;
  threads | avro)
    build yardstick
    make_scratch
    "$root/build/bin/$part" --directory "$scratch" "$@"
    exit
    ;;
  live) build nexmark ;;
  *)
    build yardstick analytics_yardstick join_yardstick nexmark bare_loop millrace
    build_peer flink
    ;;
esac
[[ $part == http || $part == memory || $part == joins ]] || build_peer kafka-streams
if [[ $part == both ]]; then
  build micro_benchmarks
  "$root/build/bin/micro_benchmarks" --benchmark_min_time=0.1s
fi
make_scratch
start_broker_for_drivers "$scratch/broker"
run_driver "${driver[@]}" "$@"
