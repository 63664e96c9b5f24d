# Runs the tests under AddressSanitizer with UBSan, and the tests that use threads under ThreadSanitizer.
# shellcheck source=../lib/all.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib/all.sh"

kinds=(address thread)
case ${1:-} in
  address | thread) kinds=("$1") && shift ;;
  "" | -*) ;;
  *) fail "sanitize does not know '$1'. Usage: ./run sanitize [address|thread] [CTEST_OPTION...]" ;;
esac

# The sanitizers write their reports to files. A failing exit status would not be enough, because a test may kill the
# program that found the fault, or may expect it to fail.
sanitize() {
  local kind=$1 reports passed=true options
  configure "$kind"
  if [[ $kind == thread ]]; then build {state,files,kafka,commands,http,chaos,cluster}_tests chaos; else build; fi
  reports=$build_directory/reports
  rm -rf "$reports"
  mkdir "$reports"
  # SIGSEGV is not reported, because one test raises it on purpose. Any other test that meets it fails anyway.
  options="log_path='$reports/report':log_exe_name=1:handle_segv=0"

  # Each sanitizer gets a new broker, because some tests need a cluster that no earlier run has used.
  start_broker "$scratch/$kind" "$(free_port)"
  MILLRACE_TEST_BROKERS=$brokers ASAN_OPTIONS=$options UBSAN_OPTIONS=$options:print_stacktrace=1 \
    TSAN_OPTIONS="$options:suppressions='$root/scripts/thread-suppressions.txt'" \
    ctest --preset "$kind" "${@:2}" || passed=false
  stop_broker

  if [[ -n $(ls "$reports") ]]; then
    grep -hE '^SUMMARY|runtime error' "$reports"/* | sort | uniq -c >&2 || true
    fail "the $kind sanitizer left reports in $reports."
  fi
  $passed || fail "the tests above failed under the $kind sanitizer."
  note "The $kind sanitizer found nothing."
}

use_web_tools
use_integration
make_scratch
cd "$root"
for kind in "${kinds[@]}"; do sanitize "$kind" "$@"; done
