# Runs the micro-benchmarks, the comparison, or both.
# shellcheck source=../lib/all.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib/all.sh"

part=both
case ${1:-} in micro | compare) part=$1 && shift ;; esac
configure dev

if [[ $part == micro ]]; then
  build micro_benchmarks
  exec "$root/build/bin/micro_benchmarks" "$@"
fi

# Help and mistyped options are answered before anything slow is started.
build compare
case " $* " in *" --help "* | *" -h "*) exec "$root/build/bin/compare" --help ;; esac
"$root/build/bin/compare" --parse-only "$@"

build bare_loop yardstick
build_peer
if [[ $part == both ]]; then
  build micro_benchmarks
  "$root/build/bin/micro_benchmarks" --benchmark_min_time=0.1s
fi
make_scratch
start_broker "$scratch/broker" "$(free_port)"
run_comparison "$@"
