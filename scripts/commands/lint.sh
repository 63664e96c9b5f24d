# Checks formatting, warnings and the linters' rules.
# shellcheck source=../lib/all.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lib/all.sh"

fix=false
files=()
for argument in "$@"; do
  if [[ $argument == --fix ]]; then
    fix=true
  elif [[ -f $argument && $argument == *.[ch]pp ]]; then
    files+=("$(readlink -f "$argument")")
  else
    fail "'$argument' is not a C++ file. Usage: ./run lint [--fix] [FILE...]"
  fi
done

cd "$root"
install_environment "$root/scripts/environments/environment-lint.yml"
linters=$(prefix_of "$root/scripts/environments/environment-lint.yml")/bin

# sources PATTERN: prints the project's files whose names match the pattern.
sources() { find "$root" \( -path "$root/build*" -o -path "$root/.*" \) -prune -o -type f -name "$1" -print | sort; }

check_format() {
  note "clang-format ..."
  "$linters/clang-format" --dry-run --Werror "$@" || fail "the files above are not formatted. Run ./run lint --fix."
}

check_tidy() {
  note "clang-tidy ..."
  tidy_files "$linters/clang-tidy" "$scratch" "$@" || fail "clang-tidy found the faults above."
}

# The files in scripts/lib/ are checked through the scripts that source them. ShellCheck then sees both where their
# variables are set and where they are used.
check_shell() {
  local scripts
  note "shellcheck ..."
  mapfile -t scripts < <(sources '*.sh' | grep -vF "$root/scripts/lib/")
  "$linters/shellcheck" --rcfile scripts/shellcheckrc --check-sourced run .ci/run starter/run "${scripts[@]}" ||
    fail "shellcheck found the faults above."
}

biome() { (cd app/http/page && "$linters/biome" "$@"); }

check_page() {
  note "Biome and tsc ..."
  biome ci --error-on-warnings || fail "Biome found the faults above. ./run lint --fix corrects the formatting faults."
  "$linters/node" "$linters/../lib/node_modules/typescript/bin/tsc" --project app/http/page || fail "tsc found the faults above."
}

ruff() {
  use_python_clients
  "$MILLRACE_TEST_PYTHON/bin/python" -m ruff "$@" --no-cache tests/integration tests/flink_sql bench/sql
}

check_python() {
  note "Ruff ..."
  ruff format --check || fail "the files above are not formatted. Run ./run lint --fix."
  ruff check || fail "Ruff found the faults above."
  note "mypy ..."
  "$MILLRACE_TEST_PYTHON/bin/python" -m mypy --config-file tests/flink_sql/pyproject.toml tests/flink_sql bench/sql ||
    fail "mypy found the faults above."
}

check_java() {
  local peer
  for peer in kafka-streams flink; do
    build_peer "$peer"
    note "Checkstyle ..."
    quietly "pass Checkstyle" maven --file "$peers/$peer/pom.xml" checkstyle:check
  done
  # Building this peer would fetch Flink's planner and its tests, which Checkstyle does not need.
  quietly "pass Checkstyle" maven --file "$peers/flink-sql/pom.xml" checkstyle:check
}

whole_project=false
if ((${#files[@]} == 0)); then
  whole_project=true
  mapfile -t files < <(sources '*.[ch]pp')
fi

if $fix; then
  if $whole_project; then
    biome format --write
    ruff format
  fi
  exec "$linters/clang-format" -i "${files[@]}"
fi

check_other_languages() {
  check_shell
  check_page
  check_python
  check_java
}

timed clang-format check_format "${files[@]}"
timed "install the toolchain and configure" configure dev
make_scratch
write_tidy_database "$build_directory" "$scratch"
if $whole_project; then
  in_background timed "the other languages' linters, during the build" check_other_languages
  timed build build
  await_background
  mapfile -t files < <(tidy_units "$scratch")
fi
timed clang-tidy check_tidy "${files[@]}"
note "No faults found."
note_time "./run lint" 0
