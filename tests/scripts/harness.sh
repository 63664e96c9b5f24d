# Runs shell tests: each is a function that gets a directory of its own, and fails by exiting.
# shellcheck source=../../scripts/lib/all.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/all.sh"
make_scratch

# expect COMMAND...
expect() { "$@" || fail "line ${BASH_LINENO[0]}: expected: $*"; }

# refused TEXT COMMAND...: the command must fail and say the text.
refused() {
  local text=$1 output
  shift
  if output=$("$@" 2>&1); then fail "line ${BASH_LINENO[0]}: expected to fail: $*"; fi
  [[ $output == *"$text"* ]] || fail "line ${BASH_LINENO[0]}: expected '$text' in: $output"
}

# Runs every function whose name starts with test_. Each runs as a job, since `if` would switch off `set -e` within it.
run_tests() {
  local name passed=0 failed=0
  for name in $(compgen -A function test_); do
    mkdir "$scratch/$name with spaces"
    (cd "$scratch/$name with spaces" && "$name") >"$scratch/output" 2>&1 &
    if wait $!; then
      passed=$((passed + 1))
    else
      failed=$((failed + 1))
      note "FAILED $name"
      cat "$scratch/output" >&2
    fi
  done
  echo "$(basename "$0" .sh): $passed passed, $failed failed"
  ((passed > 0 && failed == 0))
}
