# Runs the fuzz targets under AddressSanitizer and UBSan, as many at a time as there are cores.
# shellcheck source=../lib/all.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib/all.sh"

seconds=600
if [[ ${1:-} =~ ^[1-9][0-9]*$ ]]; then seconds=$1 && shift; fi
configure fuzz
build fuzzer
cd "$build_directory"
mapfile -t targets < <(bin/fuzzer)
for target in "$@"; do
  [[ " ${targets[*]} " == *" $target "* ]] ||
    fail "there is no fuzz target '$target', only ${targets[*]}. Usage: ./run fuzz [SECONDS] [TARGET...]"
done
(($# == 0)) || targets=("$@")

# fuzz SECONDS TARGET: fuzzes one target. Its corpus is kept, so each run continues from the previous one.
fuzz() {
  mkdir -p "corpus/$2" finds
  if MILLRACE_FUZZ_TARGET=$2 UBSAN_OPTIONS=print_stacktrace=1 bin/fuzzer "corpus/$2" -max_total_time="$1" -max_len=4096 \
    -timeout=20 -malloc_limit_mb=256 -artifact_prefix="finds/$2-" >"$2.log" 2>&1; then
    echo "$2: clean. $(grep -a '^Done' "$2.log")"
  else
    echo "$2: FAILED. $PWD/$2.log has the report, and names the input."
    return 1
  fi
}
export -f fuzz

note "Fuzzing ${targets[*]} for $seconds s each ..."
printf '%s\n' "${targets[@]}" | xargs -n 1 -P "$(nproc)" bash -c 'fuzz "$@"' fuzz "$seconds" ||
  fail "the fuzzer has found the faults above."
